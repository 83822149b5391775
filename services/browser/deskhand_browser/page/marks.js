// Lists what a page shows, each thing with a selector, so that two readings of it can be compared.

const MOST_MARKS = 2000
const MOST_NEIGHBOURS = 10
const MOST_KEPT_SOURCES = 4
// A build makes up class names, and the next build others.
const STEADY_CLASS = /^(?!(tw|css|sc|ng|jsx|svelte)-)[a-z][a-z_-]*$/i

/** With an item, only its row is described, if the page has one. `sources` then finds any item's row. */
function describePage(item, knownSources) {
  const own = item === null ? [] : listsWithId(item).filter(({ source }) => !knownSources.length || knownSources.includes(source))
  const lists = own.filter(({ row }) => row === own[0].row)
  const heading = [...document.querySelectorAll('h1, h2, caption')].map((it) => titleOf(it)).find((it) => it && !/\d/.test(it))
  const links = [...(lists[0]?.row ?? document).querySelectorAll('a[href]')].map((it) => it.href)
  // Any other number in a source would be this item's alone.
  const isGeneral = ({ source, rows }) => rows.length > 1 || !/\d/.test(source.replace(/^href=.*(?=\{)/, ''))
  return {
    heading: heading?.slice(0, 100) ?? '',
    marks: item !== null && !lists.length ? [] : marksIn(lists[0]?.row ?? document.body).slice(0, MOST_MARKS),
    sources: lists.filter(isGeneral).map(({ source }) => source).slice(0, MOST_KEPT_SOURCES),
    first_page: addressOfTheFirstPage(),
    neighbours: (lists[0]?.rows ?? []).map(({ id }) => id).filter((id) => id !== item).slice(0, MOST_NEIGHBOURS),
    links: [...new Set(links)].slice(0, MOST_MARKS),
  }
}

function marksIn(box) {
  const marks = []
  for (const element of box.querySelectorAll('*')) {
    const text = tidy([...element.childNodes].filter((it) => it.nodeType === 3).map((it) => it.data).join(' '))
    if (matches(element, `${TOGGLES}, select`)) marks.push(...stateOf(element))
    else if (text && element.checkVisibility() && !matches(element, 'option, textarea'))
      marks.push({ selector: selectorOf(element), tag: element.localName, text: text.slice(0, 200) })
  }
  return marks
}

function stateOf(field) {
  const key = ['name', 'formcontrolname', 'id'].find((name) => /^\D+$/.test(field.getAttribute(name) ?? ''))
  if (!key || !field.matches('input, select')) {
    const isOn = field.checked ?? field.ariaChecked === 'true'
    const isNamed = field.localName !== 'select' && /^\D+$/.test(labelOf(field))
    return isNamed ? [{ selector: `role=${roleOf(field)}[name=${stringify(labelOf(field))}][checked=${isOn}][include-hidden]` }] : []
  }
  const own = `${field.localName}[${key}=${stringify(field.getAttribute(key))}]`
  const withValue = (it) => (it.hasAttribute('value') ? `[value=${stringify(it.getAttribute('value'))}]` : '')
  if (field.localName === 'select') return [...field.selectedOptions].filter(withValue).map((it) => ({ selector: `${own} option${withValue(it)}:checked` }))
  if (field.type === 'radio' && !field.checked) return []
  return [{ selector: `${own}${withValue(field)}${field.checked ? ':checked' : ':not(:checked)'}` }]
}

const tagAndClasses = (element) => [element.localName, ...[...element.classList].filter((it) => STEADY_CLASS.test(it)).slice(0, 4)].join('.')

function selectorOf(element) {
  const own = /^[a-z][a-z_-]*$/i.test(element.id) ? `#${element.id}` : tagAndClasses(element)
  const isBare = own === element.localName && !matches(element.parentElement, `body, ${ROWS}`)
  return isBare ? `${tagAndClasses(element.parentElement)} > ${own}` : own
}
