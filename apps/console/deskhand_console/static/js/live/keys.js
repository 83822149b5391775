// Keys go through a hidden field, since only a field gets an input method, a paste, or a phone's keyboard.

const NAMED = /^(Enter|Tab|Escape|Backspace|Delete|Home|End|PageUp|PageDown|Arrow\w+|F4)$/
const SHORTCUTS = /^[azyx]$/i
// A phone says nothing of a backspace in an empty field, so the field always holds this.
const FILLER = '\u200b'

export class Keys {
  #isTouch = false
  #isTyping = false

  constructor(field, send, leave) {
    Object.assign(this, { field, send })
    this.#reset()
    field.addEventListener('focus', () => this.#reset())
    field.addEventListener('keydown', (event) => {
      if (event.shiftKey && event.key === 'Escape') leave()
      else this.#press(event)
    })
    field.addEventListener('paste', (event) => {
      event.preventDefault()
      send({ do: 'text', text: event.clipboardData.getData('text').slice(0, 20000) })
    })
    field.addEventListener('compositionstart', () => field.classList.add('is-composing'))
    field.addEventListener('compositionend', () => this.#flush())
    field.addEventListener('input', (event) => event.isComposing || this.#flush())
    field.addEventListener('blur', () => this.#flush())
  }

  focus({ withKeyboard = false } = {}) {
    if (withKeyboard || !this.#isTouch || this.#isTyping) this.field.focus({ preventScroll: true })
  }

  // On a phone, the keyboard comes up for a text field alone.
  setField(kind) {
    const isTyping = kind !== null
    // In a password field, a keyboard neither shows nor learns what is typed.
    this.field.type = kind ?? 'text'
    if (isTyping === this.#isTyping) return
    this.#isTyping = isTyping
    if (this.#isTouch) isTyping ? this.focus() : this.field.blur()
  }

  clicked(event, stage) {
    const box = stage.getBoundingClientRect()
    this.#flush()
    this.#isTouch = event.pointerType === 'touch'
    this.field.style.left = `${Math.max(0, Math.min(event.clientX - box.left, box.width - this.field.offsetWidth))}px`
    this.field.style.top = `${Math.min(event.clientY - box.top + 16, box.height - this.field.offsetHeight)}px`
    this.focus()
  }

  #press(event) {
    // Safari ends a composition before the key that ended it, which has the code 229.
    if (event.isComposing || event.keyCode === 229) return
    const hasControl = event.ctrlKey || event.metaKey
    if (!NAMED.test(event.key) && !(hasControl && !event.altKey && SHORTCUTS.test(event.key))) return
    event.preventDefault()
    const held = [hasControl && 'ControlOrMeta', event.altKey && 'Alt', event.shiftKey && 'Shift']
    this.send({ do: 'key', key: [...held.filter(Boolean), event.key].join('+') })
  }

  #flush() {
    const typed = this.field.value
    const text = typed.replaceAll(FILLER, '')
    if (text) this.send({ do: 'text', text })
    else if (!typed) this.send({ do: 'key', key: 'Backspace' })
    this.#reset()
  }

  #reset() {
    this.field.classList.remove('is-composing')
    this.field.value = FILLER
  }
}
