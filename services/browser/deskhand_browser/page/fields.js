// Fields and editors: which element takes the typing, and what it holds.

const TEXT_INPUTS =
  'textarea, input:not([type=hidden], [type=button], [type=submit], [type=reset], [type=image], [type=file])'
const TOGGLES =
  '[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch], [role^=menuitem][aria-checked]'
// These are picked and not typed, and take one format, whichever they show.
const FORMATS = {
  date: 'YYYY-MM-DD', time: 'HH:MM', 'datetime-local': 'YYYY-MM-DDTHH:MM', month: 'YYYY-MM', week: 'YYYY-Www',
  color: '#rrggbb', range: '',
}

const isField = (element) => matches(element, `${TEXT_INPUTS}, select, ${TOGGLES}`) || element.isContentEditable

/** The element itself, the field that it labels, or the only one inside it. */
function fieldOf(element) {
  if (isField(element) && element.localName !== 'html') return element
  if (element.localName === 'label' && element.control) return element.control
  const inside = [...selfAndDescendants(element)].filter(
    (it) => (it.isContentEditable ? isEditor(it) : isField(it)) && it.checkVisibility(),
  )
  return inside.length === 1 ? inside[0] : null
}

function describeField(field) {
  // Against the browser's own filling, some fields are read-only until they get the keyboard.
  const unlocks = ({ handler }) => /readonly/i.test(sourceOf(handler))
  if (field.readOnly && handlersOf(field, ['focus', 'focusin']).some(unlocks)) field.focus()
  const isLocked = isDisabled(field) || (matches(field, '[readonly]') && !matches(field, TOGGLES))
  const facts = { isLocked, isPassword: field.type === 'password' }
  if (field.localName === 'select') {
    const describe = (it) => ({ label: tidy(it.label), value: it.value, isLocked: isDisabled(it) })
    return { ...facts, kind: 'select', options: [...field.options].map(describe), takesSeveral: field.multiple }
  }
  if (matches(field, TOGGLES)) return { ...facts, kind: 'toggle' }
  if (field.localName === 'input') return { ...facts, kind: field.type in FORMATS ? 'picked' : 'line' }
  return { ...facts, kind: codeEditorOf(field) ? 'code' : 'text' }
}

/** Code editors take keys in a tiny textarea, and draw the text themselves. */
function codeEditorOf(field) {
  if (field.localName !== 'textarea') return null
  const isTiny = (it) => !hasBox(it, 12) || getComputedStyle(it).opacity === '0'
  if (!isTiny(field) && !isTiny(parentOf(field))) return null
  return firstOf(selfAndAncestors(parentOf(field)), (it) => hasBox(it, 20))
}

/** A panel that is folded shut has no height either, but keeps its width. */
const hidesKeysOfEditor = (box) => box.clientWidth < 12 && !!box.querySelector(':scope > textarea:only-child')

/** False if the keys would go elsewhere, where they might be shortcuts. */
function focusAndSelect(field) {
  const host = field.isContentEditable ? firstOf(selfAndAncestors(field), isEditor) : field
  window.focus()
  host.focus()
  if (field.isContentEditable) getSelection().selectAllChildren(field)
  else field.select()
  return host.getRootNode().activeElement === host
}

/** Chromium takes seconds to insert thousands of lines as if they were pasted. False if it is left to do so. */
function setManyLines(field, text) {
  const isPlain = field.localName === 'textarea' && field.maxLength < 0 && !codeEditorOf(field)
  if (!isPlain || text.split('\n').length < 50) return false
  field.setRangeText(text, 0, field.value.length, 'end')
  field.dispatchEvent(new InputEvent('input', { bubbles: true, composed: true, inputType: 'insertFromPaste' }))
  return true
}

function hasSelectedText(field) {
  return !!(field.isContentEditable ? tidy(field.innerText) : field.value || codeEditorOf(field))
}

/** Chromium miscounts paragraphs and clipped text, and so leaves the caret short of the end of what it inserts. */
function moveCaretToEnd(field) {
  if (isEditor(field)) getSelection().modify('move', 'forward', 'documentboundary')
  else field.setSelectionRange?.(field.value.length, field.value.length)
}

/** The field that a page has drawn in the place of one that was typed into. */
function successorOf(field) {
  const keyOf = (it) => ['type', 'id', 'name', 'aria-label', 'placeholder'].map((name) => it.getAttribute(name)).join()
  if (!matches(field, 'input, textarea') || matches(field, TOGGLES) || keyOf(field).endsWith(',,,,')) return null
  const alike = [...document.querySelectorAll(field.localName)].filter((it) => keyOf(it) === keyOf(field))
  return alike.length === 1 ? alike[0] : null
}

/** Null if the page has taken the field away. */
function heldText(filled) {
  const field = filled.isConnected ? filled : successorOf(filled)
  if (!field) return null
  if (field.localName === 'select') return [...field.selectedOptions].map((option) => option.index).join()
  if (matches(field, TOGGLES)) return String(field.checked ?? field.getAttribute('aria-checked') === 'true')
  return codeEditorOf(field)?.innerText ?? (field.isContentEditable ? field.innerText : field.value)
}
