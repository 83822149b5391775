// Describes a step as a person would: which button, in which row, after filling in what.

const ROWS = 'tr, [role=row], li, article'
const PRESSABLE = 'button, [role=button], input:is([type=submit], [type=button], [type=image]), a, [role^=menuitem], summary'
const NO_PART_OF_A_TITLE = 'button, [role=button], select, textarea, script, style, svg, a[href^="#"], a[href^="javascript:"]'
const LONGEST_TITLE = 2000
const MOST_DESCRIBED = 300

const changedFields = new Set()
for (const type of ['input', 'change']) addEventListener(type, (event) => changedFields.add(event.composedPath()[0]), true)

/** With no element, it is about the one that has the focus, or else the one under the mouse. */
function describeStep(given, state = 'focus') {
  // In a page with no doctype, a bare :hover finds only links.
  const pointedAt = given ?? [...document.querySelectorAll(`:is(:${state})`)].at(-1)
  if (!pointedAt || pointedAt.localName === 'iframe') return null
  const element = firstOf(selfAndAncestors(pointedAt), (it) => matches(it, PRESSABLE)) ?? pointedAt
  const form = element.form ?? element.closest('form')
  // Enter in a field presses the form's first button.
  const button = isField(element) && !given && state === 'focus' ? form?.querySelector('[type=submit], button:not([type])') : element
  const row = rowAround(element)
  const changed = [...changedFields].filter((it) => it.isConnected && isField(it) && (!form || (it.form ?? it.closest('form')) === form))
  const isARowsBox = (box) => box.type === 'checkbox' && box.value !== 'on' && !!rowAround(box)
  const ticked = [...(form ?? document).querySelectorAll('[type=checkbox]:checked')].filter(isARowsBox).slice(0, MOST_DESCRIBED)
  const controls = [...(form?.elements ?? [])].filter((it) => it.name && isField(it) && !isARowsBox(it))
  return {
    label: button && !isField(button) ? wordsOn(button) : '',
    button: (button && !isField(button) && button.name) || '',
    is_in_a_dialog: !!element.closest('dialog, [role=dialog], [role=alertdialog], .modal'),
    is_in_a_row: !!row,
    near: titleOf(row ?? firstOf(selfAndAncestors(element), (it) => titleOf(it, element)), element),
    heading: titleOfThePage(),
    around: row ? wordsIn(row) : [element, form].filter(Boolean).map(wordsIn).join(' '),
    titles: Object.fromEntries(ticked.map((box) => [box.value, titleOf(rowAround(box), box)])),
    changes: changed.filter((it) => !isARowsBox(it) && !(it.type === 'radio' && !it.checked)).slice(-30).map(changeOf),
    editable: [...new Set(controls.map((it) => it.name))].slice(0, MOST_DESCRIBED),
  }
}

/** All that a picture of the page could show. */
function wordsOnThePage() {
  const typed = [...document.querySelectorAll(TEXT_INPUTS)].filter((it) => it.type !== 'password').map((it) => it.value)
  return [document.body?.innerText, ...typed].join(' ')
}

const wordsOn = (button) => tidy(button.innerText).slice(0, 200) || labelOf(button) || nameByLooks(button)

/** A row says something of its own. Unless its tag says what it is, a neighbour has the same control. */
function rowAround(element) {
  const isTheSame = (it) => it.localName === element.localName && it.type === element.type && wordsOn(it) === wordsOn(element)
  const hasATwin = (row) => [row.previousElementSibling, row.nextElementSibling].some((it) => it && firstOf(selfAndDescendants(it), isTheSame))
  const isARow = (it) => it !== element && (matches(it, ROWS) || (isRepeated(it) && hasATwin(it))) && !it.querySelector('h1')
  return firstOf(selfAndAncestors(element), (it) => isARow(it) && titleOf(it, element))
}

function titleOf(box, control) {
  if (!box || box.nodeType !== 1) return ''
  const isSilent = (it) => it === control || matches(it, NO_PART_OF_A_TITLE) || !it.checkVisibility({ visibilityProperty: true }) || !hasBox(it, 2)
  const words = (node) => (node.nodeType === 3 ? node.data : node.nodeType !== 1 || isSilent(node) ? '' : [...childrenOf(node)].map(words).join(' '))
  const heading = box.querySelector('h2, h3, h4, h5, h6')
  const parts = heading ? [heading] : matches(box, 'tr, [role=row]') ? [...box.children] : [box]
  const title = parts.map((it) => tidy(words(it))).filter((it) => /[\p{L}\p{N}]/u.test(it)).join(' · ')
  return title.slice(0, LONGEST_TITLE)
}

/** A page's `title` ends with the site's name. Its heading may be the same for every item. */
function titleOfThePage() {
  const heading = titleOf([...document.querySelectorAll('h1')].findLast((it) => titleOf(it)), null)
  const title = tidy(document.title).replace(/^(.+) [-–—|‹·•] .+$/, '$1')
  const saysMore = heading ? title.includes(heading) || /\d/.test(title) : true
  return saysMore && !/\d/.test(heading) ? title : heading
}

/** Its text and its attributes, where a page keeps the ids that it does not show. */
function wordsIn(box) {
  const words = [box.innerText?.slice(0, 2000)]
  for (const part of selfAndDescendants(box)) {
    const telling = [...part.attributes].filter(({ name }) => /^(id|href|action|value|on.+|(data|hx)-.+)$/.test(name))
    if (part.type !== 'password' && words.push(...telling.map(({ value }) => value.slice(0, 300))) > MOST_DESCRIBED) break
  }
  return words.join(' ')
}

function changeOf(field) {
  const label = (labelOf(field) || nameOfField(field)).replace(/[:：*\s]+$/, '')
  const facts = { label, name: field.name ?? '', is_choice: true }
  if (field.type === 'radio') return { ...facts, label: tidy(field.closest('fieldset')?.querySelector('legend')?.innerText) || field.name, value: label }
  if (field.type === 'checkbox') return { ...facts, value: field.checked ? '☑' : '☐' }
  if (field.localName === 'select') return { ...facts, value: [...field.selectedOptions].map((it) => tidy(it.label)).join(', ') }
  return { ...facts, is_choice: false, value: field.type === 'password' ? '••••' : (field.value ?? field.innerText ?? '') }
}
