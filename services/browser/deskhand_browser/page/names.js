// What an element is, and what a person would call it.

const ROLES_BY_TAG = {
  button: 'button', summary: 'button', textarea: 'textbox', option: 'option', img: 'img', svg: 'img',
  h1: 'h1', h2: 'h2', h3: 'h3', h4: 'h4', h5: 'h5', h6: 'h6', li: 'item', dialog: 'dialog', nav: 'navigation',
  main: 'main', table: 'table', tr: 'row', td: 'cell', th: 'cell', iframe: 'iframe', frame: 'iframe', del: 'deletion',
  progress: 'progressbar', meter: 'meter', canvas: 'canvas', embed: 'embed', object: 'embed', video: 'video',
}
const ROLES_BY_TYPE = {
  button: 'button', submit: 'button', reset: 'button', image: 'button', file: 'button', checkbox: 'checkbox',
  radio: 'radio', range: 'slider', number: 'spinbutton', search: 'searchbox',
}
const SHORT_ROLES = {
  listitem: 'item', gridcell: 'cell', columnheader: 'cell', rowheader: 'cell', image: 'img', none: 'box',
  presentation: 'box', generic: 'box',
}
const TOOLTIPS = [
  'title', 'data-tooltip-content', 'data-tooltip', 'data-original-title', 'data-bs-original-title', 'data-bs-title',
  'data-title', 'data-tip', 'data-tippy-content', 'mattooltip', 'tooltip', 'alt',
]
const ICON_ATTRIBUTES = ['data-icon', 'icon', 'data-lucide', 'data-feather', 'data-action', 'data-act', 'data-cmd']
const ICON_CLASS = /^(?:.*icons?|fa|bi|mdi|ti|ri|pi|la|bx|lucide|feather)[-_]+(.+)$|^(.*[^-_])[-_]icon$/i
// These say how a control looks, and not what it does.
const STYLING_CLASS = new RegExp(
  '^(ui|el|ant|btn|button|svg|img|item|link|fa[srlb]?|bi|mdi|.*icons?|iconfont|solid|regular|light|outlined?|fw|' +
    'only|primary|secondary|default|basic|text|plain|round|circle|mini|tiny|small|large|xs|sm|md|lg|xl|' +
    'flex|inline|block|(tw|css|sc|is|has|ng|[mp][trblxy]?|[wh])-.*|.*\\d.*\\d.*|.)$',
  'i',
)
const LONGEST_NEARBY_LABEL = 40
const MOST_WRAPPERS = 12
const INPUTS = 'input:not([type=hidden]), select, textarea, iframe, [contenteditable=true], [role=switch]'

function roleOf(element) {
  const tag = element.localName
  const given = element.getAttribute('role')?.trim().split(/\s+/)[0]?.replace(/\W/g, '')
  const isNative = matches(element, 'input, select, textarea, button, a[href], iframe, frame, canvas')
  if (isEditor(element)) return 'textbox'
  if (given === 'heading') return `h${parseInt(element.getAttribute('aria-level')) || 2}`
  if (given && !(isNative && !CONTROLS.has(given))) return SHORT_ROLES[given] ?? given
  if (tag === 'input') return ROLES_BY_TYPE[element.type] ?? (element.list ? 'combobox' : 'textbox')
  if (tag === 'select') return element.multiple || element.size > 1 ? 'listbox' : 'combobox'
  if (tag === 'a' || tag === 'area') return element.hasAttribute('href') ? 'link' : 'box'
  return ROLES_BY_TAG[tag] ?? 'box'
}

/** The name that the page gives for screen readers. */
function labelOf(element) {
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? []
  const named = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean)
  const given = tidy(named.map(textOfLabel).join(' ')) || tidy(element.getAttribute('aria-label'))
  if (given) return given
  if (matches(element, 'input:is([type=submit], [type=button], [type=reset])'))
    return tidy(element.value) || { submit: 'Submit', reset: 'Reset' }[element.type] || ''
  if (matches(element, 'input, select, textarea, meter, progress'))
    return tidy([...(element.labels ?? [])].map(textOfLabel).join(' ')) || tidy(element.getAttribute('alt'))
  if (matches(element, 'svg, svg *')) return tidy(element.querySelector(':scope > title')?.textContent)
  return matches(element, 'img, area') ? tidy(element.getAttribute('alt')) : ''
}

function textOfLabel(node) {
  if (node.nodeType === 3) return node.data
  if (node.nodeType !== 1 || matches(node, 'select, textarea, input, script, style')) return ''
  const isHidden = (it) => it.nodeType === 1 && getComputedStyle(it).display === 'none'
  const given = node.getAttribute('aria-label') ?? node.getAttribute('alt')
  return given ?? [...childrenOf(node)].filter((it) => !isHidden(it)).map(textOfLabel).join('')
}

const attributeOf = (element, names) => names.map((name) => tidy(element.getAttribute(name))).find(Boolean) ?? ''

function nameOfField(field) {
  const frame = field.localName === 'body' && window.frameElement
  return (
    attributeOf(field, ['title', 'placeholder', 'aria-placeholder', 'data-placeholder']) ||
    (frame && attributeOf(frame, ['aria-label', 'title'])) ||
    ((isField(field) || field.type === 'file') && wordsBeside(field)) ||
    attributeOf(field, ['name', 'id']) ||
    (field.isContentEditable ? 'editor' : '')
  )
}

/** A label that is tied to its field only by standing next to it, or next to the boxes that wrap it. */
function wordsBeside(field) {
  const isAnother = (it) => it !== field && matches(it, INPUTS) && isOnThePage(it) && !it.ariaHidden
  const holds = (node, test) => node.nodeType === 1 && !!firstOf(selfAndDescendants(node), test)
  const wordsOf = (node) => (node.nodeType === 1 && !hasBox(node, 2) ? '' : tidy(textOfLabel(node)))
  // Items before a field, or words with a cross to click, are what has been chosen in it.
  const isIconButton = (it) => !tidy(it.textContent) && listensTo(it, ['click'])
  const isNoLabel = (it) => CONTROLS.has(roleOf(it)) || roleOf(it) === 'item' || isIconButton(it)
  const isLabel = (node) => wordsOf(node) && !holds(node, isNoLabel)
  const nearest = (node, side) => {
    while (node && !holds(node, (it) => it === field || isAnother(it)) && !isLabel(node)) node = node[side]
    return node
  }
  const isToggle = matches(field, TOGGLES)
  for (const wrapper of [...selfAndAncestors(field)].slice(0, MOST_WRAPPERS)) {
    if (matches(wrapper, 'body, form, tr') || holds(wrapper, isAnother)) break
    const last = nearest(wrapper.parentNode.lastChild, 'previousSibling')
    // A checkbox comes before its words, unless the line ends with one.
    const side = isToggle && last && !holds(last, (it) => matches(it, TOGGLES)) ? 'nextSibling' : 'previousSibling'
    const neighbour = nearest(wrapper[side], side)
    if (!neighbour) continue
    const words = holds(neighbour, isAnother) ? '' : wordsOf(neighbour)
    return words.length <= LONGEST_NEARBY_LABEL ? words : ''
  }
  return ''
}

/** For a control with no words: what its tooltip, icon, picture, class or address gives away. */
function nameByLooks(control) {
  const parts = []
  for (const part of selfAndDescendants(control)) if (parts.push(part) >= 12) break
  const wrapper = parentOf(control)?.childElementCount === 1 ? [parentOf(control)] : []
  const first = (read, elements = parts) => elements.map(read).find(Boolean)
  const icon = [(it) => attributeOf(it, ICON_ATTRIBUTES), spriteOf, iconClassOf, pictureOf].reduce(
    (found, read) => found || first(read),
    '',
  )
  return (
    first((it) => attributeOf(it, TOOLTIPS), [...parts, ...wrapper]) ||
    first((it) => it.localName === 'title' && tidy(it.textContent)) ||
    first(drawnText) ||
    [...new Set([icon, icon && control.localName === 'a' ? '' : first(classesOf)])].filter(Boolean).join(' ') ||
    first((it) => attributeOf(it, ['name', 'id', 'data-testid'])) ||
    (matches(control, 'button, [type=checkbox], [type=radio]') && attributeOf(control, ['value'])) ||
    control.getAttribute('onclick')?.match(/([\w$]+)\s*\(/)?.[1] ||
    (first((it) => /icon/i.test(it.getAttribute('class'))) ? 'icon' : '')
  )
}

function spriteOf(element) {
  const address = element.localName === 'use' && attributeOf(element, ['href', 'xlink:href'])
  const id = address && address.split('#').pop()
  return id && (id.match(ICON_CLASS)?.slice(1).find(Boolean) ?? id)
}

function iconClassOf(element) {
  const names = [...element.classList].map((name) => name.match(ICON_CLASS)?.slice(1).find(Boolean))
  return names.filter((name) => name && !STYLING_CLASS.test(name)).join(' ')
}

function classesOf(element) {
  const isTelling = (name) =>
    !ICON_CLASS.test(name) && !STYLING_CLASS.test(name.replace(/^(el-|ant-)?(btn|button)-+/, ''))
  return [...element.classList].filter(isTelling).slice(-2).join(' ')
}

function pictureOf(element) {
  const { backgroundImage, maskImage } = getComputedStyle(element)
  const address = element.getAttribute('src') ?? `${backgroundImage}${maskImage}`.match(/url\("(.+?)"\)/)?.[1]
  if (!address || /^(data|blob):/.test(address)) return ''
  return address.split(/[?#]/)[0].split('/').pop().replace(/\.\w+$/, '')
}

/** Words that a style sheet puts in an element. */
function drawnText(element) {
  const drawn = ['::before', '::after'].map((side) => getComputedStyle(element, side).content.match(/^"(.*?)"/)?.[1])
  const text = tidy(drawn.join(' '))
  return /\p{L}{2}/u.test(text) ? text : ''
}
