// Where a page keeps its items' ids. A source says where, as in `href=/issues/{item}` or `id=comment-{item}`.
// {item} is an id with a digit in it, {name} one with none, and * whatever differs from item to item.

const MAY_HOLD_AN_ID = /^(id|value|href|action|formaction|onclick|(data|hx)-[\w-]+)$/
const A_TOKEN = /[cx]srf|nonce|token|sess|sig|secret/i
const NUMBERED_TEXT = /^(#|№|\p{L}{1,10}[ .:：-]{0,2}#?)?\{item\}$/u
// What a site shows on every page, around the page's own content.
const AROUND_THE_CONTENT =
  'nav, [role=navigation], [role=banner], [role=contentinfo], [role=menu], [role=menubar], [role=tablist], ' +
  ':is(header, footer):not(main *, article *, section *, li *, div div *)'
const BESIDE_THE_LIST = `${AROUND_THE_CONTENT}, aside, [role=complementary], [role=alert], [role=status], dialog, thead, tfoot, [role=combobox]`

function* elementsIn(box, leftOut) {
  for (const child of childrenOf(box)) {
    if (child.nodeType !== 1 || matches(child, `script, style, template, svg, select, ${leftOut}`)) continue
    yield child
    yield* elementsIn(child, leftOut)
  }
}

/** For each source, those of the elements that have an id there, each as {element, id}. */
function idsBySource(withNames, elements = elementsIn(document.body, BESIDE_THE_LIST)) {
  const found = new Map()
  for (const element of elements) {
    for (const [source, id] of idsOf(element)) {
      if (!withNames && source.includes('{name}')) continue
      if (!found.has(source)) found.set(source, [])
      found.get(source).push({ element, id })
    }
  }
  return found
}

function* idsOf(element) {
  for (const { name, value } of element.attributes) {
    if (!MAY_HOLD_AN_ID.test(name) || A_TOKEN.test(name === 'value' ? element.name : name)) continue
    if (name === 'value' && !matches(element, 'button, [type=hidden], [type=checkbox], [type=radio]')) continue
    const ids = /href|action$/.test(name) ? idsInAddress(value, element.textContent) : value.length < 200 ? idsInText(value) : []
    // Every part of a page has a name, and no list is made of those.
    for (const [template, id] of ids) if (name !== 'id' || !template.includes('{name}')) yield [`${name}=${template}`, id]
  }
  const text = element.childElementCount ? '' : tidy(element.textContent)
  // A bare id in a cell is told from an amount only by its column.
  for (const [template, id] of text.length < 40 ? idsInText(text) : [])
    if (template !== '{item}' && NUMBERED_TEXT.test(template)) yield [`text=${template}`, id]
}

/** Each as [template, id]. Of T-12, both the whole and the number may be the id. */
function* idsInText(text) {
  for (const { 0: word, index } of text.matchAll(/[A-Za-z0-9][\w.@%-]*/g)) {
    const around = (middle) => text.slice(0, index) + middle + text.slice(index + word.length)
    yield [around(/\d/.test(word) ? '{item}' : '{name}'), word]
    const [, before, number, after] = word.match(/^(\D*)(\d+)(\D*|-[a-z].*)$/) ?? []
    if (before || after) yield [around(`${before}{item}${/^-[a-z]/.test(after) && !before ? '-*' : after}`), number]
  }
}

/** The rest of a query is left out, since it holds filters and tokens. */
function* idsInAddress(address, linkText) {
  const url = /^#[^/!]/.test(address) ? null : URL.parse(address, document.baseURI)
  if (!url?.protocol.startsWith('http')) return
  const [route, routesQuery] = /^#[/!]/.test(url.hash) ? url.hash.split('?') : ['']
  const site = url.origin === location.origin ? '' : url.origin
  const path = url.pathname.replace(/;[^/]*/g, '') + route
  const letters = (text) => text.toLowerCase().replace(/[^a-z]/g, '')
  const isASlug = (part) => !part.includes('{') && /[a-z]/i.test(part) && letters(linkText).slice(0, 15) === letters(part).slice(0, 15) && !/^\w+\d/.test(linkText)
  for (const [template, id] of idsInText(path)) {
    const general = template.split('/').map((part) => (isASlug(part) ? '*' : part)).join('/')
    for (const one of new Set([general, template])) yield [site + one, unescaped(id)]
  }
  for (const [name, value] of [...url.searchParams, ...new URLSearchParams(routesQuery)])
    for (const [template, id] of value.length < 100 && !A_TOKEN.test(name) ? idsInText(value) : []) yield [`${site}${path}?${name}=${template}`, id]
}

function unescaped(id) {
  try {
    return decodeURIComponent(id)
  } catch {
    return id
  }
}

function wildcard(pattern, anything) {
  return new RegExp(`^${pattern.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replaceAll('*', anything)}$`, 'i')
}

/** A link is the surest, since it outlasts a new layout. */
const worthOfSource = (source) =>
  (source.includes('{name}') ? 10 : 0) + (source.includes('*') ? 0.5 : 0) + ['href=', 'text=', 'data-id=', 'id=', 'value=', ''].findIndex((it) => source.startsWith(it))
