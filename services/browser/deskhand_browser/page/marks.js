// Lists what a page shows, each thing with a selector, so that two readings of it can be compared.

const MOST_MARKS = 2000
const MOST_NEIGHBOURS = 10
// A build makes up class names, and the next build others.
const STEADY_CLASS = /^(?!(tw|css|sc|ng|jsx|svelte)-)[a-z][a-z_-]*$/i

/** With an item, only its row is described, if the page has one. */
function describePage(item) {
  const anchor = item === null ? null : anchorOf(item)
  const heading = [...document.querySelectorAll('h1, h2, caption')].map((it) => titleOf(it)).find((it) => it && !/\d/.test(it))
  const links = [...(anchor?.row ?? document).querySelectorAll('a[href]')].map((it) => it.href)
  return {
    heading: heading?.slice(0, 100) ?? '',
    marks: item !== null && !anchor ? [] : marksIn(anchor?.row ?? document.body).slice(0, MOST_MARKS),
    row: anchor?.selector ?? null,
    neighbours: anchor?.neighbours ?? [],
    links: [...new Set(links)].slice(0, MOST_MARKS),
  }
}

function marksIn(box) {
  const marks = []
  for (const element of box.querySelectorAll('*')) {
    const text = tidy([...element.childNodes].filter((it) => it.nodeType === 3).map((it) => it.data).join(' '))
    if (matches(element, `${TOGGLES}, select`)) marks.push(...stateOf(element))
    else if (text && element.checkVisibility() && !matches(element, 'option, textarea'))
      marks.push({ selector: selectorOf(element), text: text.slice(0, 200) })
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

/** The one row that names the item, by an attribute or in a cell, and a selector that finds any item's row. */
function anchorOf(item) {
  const asAWord = new RegExp(`(?<![A-Za-z0-9])${item.replace(/[^\w]/g, '\\$&')}(?![A-Za-z0-9])`)
  const found = []
  for (const element of document.body.querySelectorAll('*')) {
    const ways = [...element.attributes].filter(({ name }) => /^(id|value|href|data-[\w-]+)$/.test(name)).map((it) => [it.name, it.value])
    if (!element.childElementCount && !matches(element, 'script, style')) ways.push([null, tidy(element.textContent)])
    for (const [name, value] of ways.filter(([, value]) => value.length < 200 && asAWord.test(value))) {
      const template = value.replace(asAWord, '{item}')
      const row = firstOf(selfAndAncestors(element), (it) => matches(it, ROWS)) ?? firstOf(selfAndAncestors(element), (it) => it.childElementCount && isRepeated(it))
      // Any other number would be this item's alone, and so would the words around an id in a text.
      const isGeneral = !/\d/.test(template.replace(/^\w+:\/\/[^/]+/, '')) && (name || /^\W?{item}$/.test(template))
      if (row && isGeneral && !element.closest('nav, button')) found.push({ element, row, name, template })
    }
  }
  if (!found.length) return null
  // An id says more than a cell, which may hold a count that happens to be the same.
  const worth = ({ element, row, name }) => (element === row && name ? 0 : name ? 1 : 2)
  const { element, row, name, template } = found.sort((a, b) => worth(a) - worth(b))[0]
  const place = [...row.children].findIndex((it) => it.contains(element)) + 1
  const inCell = `> :nth-child(${place})${element.parentElement === row ? '' : ' '}:text-is(${stringify(template)})`
  const inner = name ? `${element.localName}[${name}=${stringify(template)}]` : inCell
  const kind = matches(row, ROWS) ? row.localName : tagAndClasses(row).split('.').slice(0, 2).join('.')
  const [before, after] = template.split('{item}')
  const valuesIn = (other) =>
    name ? [...selfAndDescendants(other)].map((it) => it.getAttribute(name) ?? '') : [tidy(other.children[place - 1]?.textContent)]
  const itemIn = (other) =>
    valuesIn(other).find((it) => it.length > template.length - 6 && it.startsWith(before) && it.endsWith(after))?.slice(before.length, after ? -after.length : undefined)
  const others = [...row.parentElement.children].filter((it) => it !== row && !it.querySelector('th:not([scope=row]):last-child'))
  return {
    row,
    selector: element === row && name ? inner : `${kind}:has(${inner})`,
    neighbours: others.map(itemIn).filter(Boolean).slice(0, MOST_NEIGHBOURS),
  }
}
