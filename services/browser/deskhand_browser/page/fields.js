// Fields and editors: which element takes the typing, and what it holds.

const TEXT_INPUTS = 'textarea, input:not([type=hidden], [type=button], [type=submit], [type=reset], [type=image], [type=file])'
const TOGGLES = '[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch], [role^=menuitem][aria-checked]'
const PICKED_TYPES = ['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range']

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
  const isLocked = isDisabled(field) || (matches(field, '[readonly]') && !matches(field, TOGGLES))
  const facts = { isLocked, isPassword: field.type === 'password' }
  if (field.localName === 'select') {
    const options = [...field.options].map((it) => ({ label: tidy(it.label), value: it.value, isLocked: isDisabled(it) }))
    return { ...facts, kind: 'select', options, takesSeveral: field.multiple }
  }
  if (matches(field, TOGGLES)) return { ...facts, kind: 'toggle' }
  if (field.localName === 'input') return { ...facts, kind: PICKED_TYPES.includes(field.type) ? 'picked' : 'line' }
  return { ...facts, kind: codeEditorOf(field) ? 'code' : 'text' }
}

/** Code editors take keys in a tiny textarea, and draw the text themselves. */
function codeEditorOf(field) {
  if (field.localName !== 'textarea') return null
  const isTiny = (it) => !hasBox(it, 12) || getComputedStyle(it).opacity === '0'
  return isTiny(field) || isTiny(parentOf(field)) ? firstOf(selfAndAncestors(parentOf(field)), (it) => hasBox(it, 20)) : null
}

/** False if the keys would go elsewhere, where they might be shortcuts. */
function focusAndSelect(field) {
  const host = field.isContentEditable ? firstOf(selfAndAncestors(field), isEditor) : field
  window.focus()
  host.focus()
  if (field.isContentEditable) getSelection().selectAllChildren(field)
  else field.select()
  return host.getRootNode().activeElement === host
}

function hasSelectedText(field) {
  return !!(field.isContentEditable ? tidy(field.innerText) : field.value || codeEditorOf(field))
}

/** Null if the page has replaced the field. */
function heldText(field) {
  if (!field.isConnected) return null
  if (field.localName === 'select') return [...field.selectedOptions].map((option) => option.index).join()
  if (matches(field, TOGGLES)) return String(field.checked ?? field.getAttribute('aria-checked') === 'true')
  return codeEditorOf(field)?.innerText ?? (field.isContentEditable ? field.innerText : field.value)
}
