// What a browser has around its page, and the picture lacks: address, windows, dropdown lists and dialogs.

const element = (tag, properties) => Object.assign(document.createElement(tag), properties)

export class Chrome {
  #shown = {}

  constructor(live, send, backToPage) {
    this.find = (selector) => live.querySelector(selector)
    this.send = send
    for (const button of live.querySelectorAll('[data-do]')) button.onclick = () => send({ do: button.dataset.do })

    this.address = this.find('.address input')
    this.address.form.onsubmit = (event) => {
      event.preventDefault()
      const typed = this.address.value.trim()
      send({ do: 'go', url: typed.includes('://') ? typed : `https://${typed}` })
      backToPage()
    }

    const [list, dialog] = [this.find('.options'), this.find('.asks')]
    list.onclick = ({ target }) => target === list && list.close()
    list.onclose = () => {
      send({ do: 'option', index: list.returnValue ? Number(list.returnValue) : null })
      backToPage()
    }
    dialog.onclose = () => {
      const [answer, username, password] = dialog.querySelectorAll('input')
      send({ do: dialog.returnValue || 'dismiss', text: answer.value || username.value, password: password.value })
      dialog.querySelector('form').reset()
      // A wrong password brings the same dialog again.
      if (this.#shown.dialog?.kind === 'http_basic') this.#shown = { ...this.#shown, dialog: null }
      backToPage()
    }
  }

  show(state) {
    const changed = (...keys) => keys.some((key) => JSON.stringify(state[key]) !== JSON.stringify(this.#shown[key]))
    if (document.activeElement !== this.address) this.address.value = state.url
    if (changed('tabs', 'current')) this.#showTabs(state)
    if (changed('blocked', 'notice')) this.#showNotices(state)
    if (changed('options') && state.options) this.#showOptions(state.options)
    if (changed('dialog') && state.dialog) this.#showDialog(state.dialog)
    this.#shown = state
  }

  #showTabs({ tabs, current }) {
    const holder = this.find('[data-tabs]')
    const tab = (title, index) =>
      element('button', {
        className: 'small',
        textContent: title.slice(0, 30) || holder.dataset.untitled,
        ariaPressed: index === current,
        onclick: () => this.send({ do: 'tab', index }),
      })
    holder.replaceChildren(...tabs.map(tab))
    holder.parentElement.hidden = tabs.length < 2
  }

  #showNotices({ blocked, notice }) {
    const notices = blocked.map((origin) => {
      const shown = this.find('[data-blocked]').content.cloneNode(true)
      shown.querySelector('code').textContent = origin
      shown.querySelector('button').onclick = () => this.send({ do: 'allow', origin })
      return shown
    })
    if (notice) notices.push(element('p', { className: 'notice warn', textContent: notice }))
    this.find('.notices').replaceChildren(...notices)
  }

  #showOptions(options) {
    const list = this.find('.options')
    const button = ({ label, selected, disabled }, index) =>
      element('button', {
        textContent: label || '—',
        disabled,
        autofocus: selected,
        ariaCurrent: selected || null,
        onclick: () => list.close(index),
      })
    list.firstElementChild.replaceChildren(...options.map(button))
    this.#open(list)
  }

  #showDialog({ kind, message }) {
    const dialog = this.find('.asks')
    dialog.querySelector('p').textContent = message
    dialog.querySelector('input').hidden = kind !== 'prompt'
    dialog.querySelector('[data-http-basic]').hidden = kind !== 'http_basic'
    this.#open(dialog)
  }

  #open(dialog) {
    dialog.returnValue = ''
    if (!dialog.open) dialog.showModal()
  }
}
