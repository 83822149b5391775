// The page as a tree of what a person sees and can operate. A node is text, or {role, name, uid, states, children}.

const FIELDS = new Set(['textbox', 'searchbox', 'spinbutton', 'slider', 'combobox', 'listbox'])
const CONTROLS = new Set([
  ...FIELDS, 'button', 'checkbox', 'link', 'menuitem', 'menuitemcheckbox', 'menuitemradio', 'option', 'radio',
  'switch', 'tab', 'treeitem',
])
const UNSEEN_TAGS = new Set(['head', 'script', 'style', 'template', 'noscript', 'datalist'])
const UNSEEN_IN_SVG = 'svg :is(title, desc, defs, symbol)'
const UNREADABLE = 'cannot be read as text; browser_screenshot shows it'
const STATE_CLASS = /^(?!.*(?:not|non|un)-)(?:[\w-]*[-_])?(checked|selected|active|disabled)$/
const SMALLEST_PICTURE_PX = 100
const MOST_OPTIONS = 50
const MOST_CONTROLS_IN_A_CARD = 5
const DEEPEST = 100

let latestUids = []

/** With no `firstUid` it only finds the rows that have a uid already. */
function snapshot({ firstUid, verbose }) {
  nextUid = Math.max(nextUid, firstUid ?? 0)
  const walk = { verbose, isLookup: firstUid === null, passwords: [], uids: [], controls: 0 }
  const root = document.documentElement
  const above = [window, document, root, document.body].flatMap((it) => (it ? handlersOf(it, CLICKS) : []))
  const more = root ? whereMoreIs(pageScroller()) : ''
  const scope = {
    depth: 0,
    selectors: selectorsOf(above).join(),
    isDelegated: above.some(({ selector }) => !selector),
    list: /^more (above|below)/.test(more) ? pageScroller() : null,
  }
  const nodes = []
  if (root) visit(root, nodes, scope, walk)
  if (more) nodes.push({ role: 'page', states: [`${more}: use browser_scroll`] })
  if (!walk.isLookup) latestUids = walk.uids
  return { title: document.title, nodes: joined(nodes), nextUid, uids: walk.uids, passwords: walk.passwords }
}

function visit(element, out, outer, walk) {
  if (UNSEEN_TAGS.has(element.localName)) return
  if (element.localName === 'br') return void out.push(' ')
  const style = getComputedStyle(element)
  const scope = { ...outer, hasPointer: style.cursor === 'pointer' }
  const revealed = noteVisibility(element, style, scope, outer)
  if (style.display === 'none' && !revealed) return

  const control = scope.isSeen ? controlBehind(element) : element
  const role = roleOf(control)
  const reaction = reactionOf(element, role, scope, outer)
  const more = scope.isSeen && element !== pageScroller() && canScroll(element, style) ? whereMoreIs(element) : ''
  if (more) scope.list = /^more (above|below)/.test(more) ? element : scope.list
  const isInline = /^(inline|contents|ruby)/.test(style.display)
  if (role !== 'box' || !isInline) scope.depth++

  const controlsBefore = walk.controls
  const inner = contentOf(element, role, scope, walk)
  const controlsInside = walk.controls - controlsBefore
  const holdsControls = controlsInside > 0
  if (!scope.isSeen || scope.depth > DEEPEST) {
    if (!(scope.isSeen && reaction)) return void inner.forEach((node) => out.push(node))
  }
  const node = { role, children: inner }
  const isControl = reaction && isOperable(element, reaction, inner, controlsInside, scope)
  if (revealed && !isControl && !holdsControls) return // A tooltip.
  if (isControl) describeControl(node, element, control, holdsControls, scope, walk)
  else describeContent(node, element, holdsControls)
  if (more) node.states = [...(node.states ?? []), `${more}: use browser_scroll`]
  if (isControl || more || node.isUnreadable || role === 'iframe' || (walk.verbose && inner.length)) {
    giveUid(node, element, outer, walk)
    if (isControl) walk.controls++
  }
  if (node.role === 'box' && isInline && !node.uid && !node.name) {
    const gap = style.display === 'inline' ? '' : ' '
    for (const part of [gap, ...node.children, gap]) out.push(part)
  } else {
    node.children = joined(node.children)
    out.push(node.children.length || node.uid || node.name || role === 'cell' ? node : ' ')
  }
}

/** Sets `isSeen` in the scope. Returns whether this element is hidden now, and shows under the mouse. */
function noteVisibility(element, style, scope, outer) {
  if (style.position === 'fixed' || (style.position === 'absolute' && outer.clip === 'static')) scope.clip = null
  const isShut = !scope.isRevealed && hidesAllItHolds(element, style)
  const isHidden = style.display === 'none' || isShut || (style.visibility !== 'visible' && !scope.isRevealed)
  const revealed = isHidden && outer.isSeen && showsOnHover(element)
  if (revealed) scope.isRevealed = true
  else if (isShut) scope.clip = style.position
  scope.isSeen = (revealed || !isHidden) && !scope.clip
  return revealed
}

function hidesAllItHolds(element, style) {
  if (style.overflowY === 'visible' || /^(inline|contents)$/.test(style.display)) return false
  if (matches(element, 'html, body, svg, svg *')) return false
  return !(element.clientHeight && element.clientWidth) && !hidesKeysOfEditor(element)
}

/** A styled checkbox or file button is a label, whose input is hidden. */
function controlBehind(element) {
  const input = element.localName === 'label' && element.control
  const isHidden = input && !(input.checkVisibility({ visibilityProperty: true }) && hasBox(input))
  return isHidden && matches(input, '[type=checkbox], [type=radio], [type=file]') ? input : element
}

/** 'native', 'sure', 'maybe' or null. It also tells the scope what the element's handlers may do for its content. */
function reactionOf(element, role, scope, outer) {
  if (CONTROLS.has(role)) {
    // The options of a list are controls of their own, but the words in a button are not.
    if (!FIELDS.has(role)) Object.assign(scope, { isDelegated: false, selectors: '', isInControl: true })
    return 'native'
  }
  if (matches(element, 'html, body')) return null
  const shadow = shadowOf(element)
  const handlers = [...handlersOf(element, PRESSES), ...(shadow ? handlersOf(shadow, PRESSES) : [])]
  const isOwn = handlers.some(({ selector }) => !selector)
  if (handlers.length) scope.selectors = [scope.selectors, ...selectorsOf(handlers)].filter(Boolean).join()
  const isSure =
    isOwn ||
    (scope.hasPointer && !outer.hasPointer && !matches(element, 'button *')) ||
    (outer.selectors && matches(element, outer.selectors)) ||
    element.getAttribute('draggable') === 'true' ||
    listensTo(element, [...DROPS, 'paste'])
  if (element.localName === 'label' && element.control && !isOwn) {
    scope.isDelegated = false
    return null
  }
  if (isOwn) scope.isDelegated = mayDelegate(element, handlers)
  if (isSure) return 'sure'
  const showsMoreOnHover =
    !scope.isInControl && listensTo(element, HOVERS) && !attributeOf(element, [...TOOLTIPS, 'aria-label'])
  return (outer.isDelegated && couldBeTarget(element)) || showsMoreOnHover ? 'maybe' : null
}

function isOperable(element, reaction, inner, controlsInside, scope) {
  const hasWords = inner.some(hasText)
  const isDrawn = scope.isRevealed || hasWords || [element, ...element.children].some((it) => hasBox(it))
  if (reaction === 'native') return isDrawn
  // browser_scroll does the work of a scroll bar that the page draws.
  if (!controlsInside) return isDrawn && (hasWords || !matches(element, '[class*=scrollbar i], [role=scrollbar]'))
  const isAContainer = reaction === 'maybe' || (scope.isDelegated && controlsInside > MOST_CONTROLS_IN_A_CARD)
  if (isAContainer && !matches(element, 'tr, li, [role=row]')) return false
  // With no words of its own, a click on it would be a click on one of its controls.
  return !!firstWords(inner, false) || listensTo(element, DROPS)
}

function contentOf(element, role, scope, walk) {
  const tag = element.localName
  if (tag === 'select') return scope.isSeen ? optionsOf(element) : []
  if (tag === 'input' || tag === 'textarea') {
    if (element.type === 'password') {
      walk.passwords.push(element.value)
      return scope.isSeen && element.value ? ['••••••'] : []
    }
    if (element.type === 'file') return scope.isSeen ? [[...element.files].map((file) => file.name).join(', ')] : []
    return scope.isSeen && FIELDS.has(role) && !codeEditorOf(element) ? [element.value] : []
  }
  if (role === 'iframe' || role === 'video') return []
  const inner = []
  const isClosed = tag === 'details' && !element.open
  if (getComputedStyle(element).contentVisibility === 'hidden') return inner
  if (isEditor(element)) Object.assign(scope, { isDelegated: false, selectors: '' })
  for (const child of childrenOf(element)) {
    if (isClosed && child.localName !== 'summary') continue
    if (child.nodeType === 3 && scope.isSeen) inner.push(child.data)
    else if (child.nodeType === 1 && !matches(child, UNSEEN_IN_SVG)) visit(child, inner, scope, walk)
  }
  if (tag === 'img' && element.useMap) inner.push(...areasOf(element, scope, walk))
  return inner
}

function optionsOf(select) {
  const options = [...select.options].filter((option) => !option.hidden || option.selected)
  const shown = options.filter((option, index) => index < MOST_OPTIONS || option.selected)
  const isTold = (state) => state === 'selected' || !select.disabled
  const nodes = shown.map((it) => ({ role: 'option', name: tidy(it.label), states: statesOf(it).filter(isTold) }))
  return shown.length < options.length ? [...nodes, `and ${options.length - shown.length} more`] : nodes
}

function areasOf(picture, scope, walk) {
  const map = firstOf(picture.getRootNode().querySelectorAll('map'), (it) => `#${it.name}` === picture.useMap)
  return [...(map?.areas ?? [])].map((area) => {
    const node = { role: 'link', name: labelOf(area) || nameByLooks(area), url: area.getAttribute('href') }
    giveUid(node, area, scope, walk)
    return node
  })
}

function describeControl(node, element, control, holdsControls, scope, walk) {
  const parts = joined(node.children)
  node.name = labelOf(control)
  node.states = statesOf(control)
  const isEditable = control.isContentEditable || control.localName === 'select'
  if (matches(control, TEXT_INPUTS) ? FIELDS.has(node.role) : isEditable) {
    node.name ||= nameOfField(control) || nameByLooks(control)
    const hint = FORMATS[control.type] ?? tidy(control.getAttribute('placeholder'))
    if (hint && hint.toLowerCase() !== node.name.toLowerCase()) node.states.unshift(`hint: ${hint}`)
  } else if (holdsControls) {
    node.name ||= node.role === 'listbox' ? nameOfField(control) : firstWords(parts, true) || nameByLooks(element)
    node.children = parts.length && !holdsUid(parts[0]) && textOf([parts[0]]) === node.name ? parts.slice(1) : parts
  } else {
    const text = tidy(textOf(parts, node.role === 'row' ? ' | ' : ' '))
    const isWordless = !node.name && !/[\p{L}\p{N}]/u.test(text)
    const beside = isWordless && matches(control, TOGGLES) && (attributeOf(control, TOOLTIPS) || wordsBeside(control))
    const looks = isWordless && (beside || nameByLooks(element) || nameOfField(control))
    node.name ||= [text, looks].filter(Boolean).join(' ')
    node.children = node.name.includes(text) ? [] : [text]
    if (!text && (node.role === 'box' || node.role === 'img')) node.role = 'button'
  }
  if (matches(control, 'input[type=file]') || listensTo(element, DROPS)) node.states.push('takes files')
  if (scope.isRevealed) node.states.push('shows on hover')
  if (matches(element, 'a[href]') && (walk.verbose || !node.name)) node.url = element.getAttribute('href')
  if (node.role === 'canvas') node.states.push(UNREADABLE)
}

function describeContent(node, element, holdsControls) {
  const isPicture = ['img', 'canvas', 'embed', 'video'].includes(node.role)
  // An input that is not drawn would only say its label again.
  node.name = /^(box|cell|row|main|h\d)$/.test(node.role) || element.localName === 'input' ? '' : labelOf(element)
  if (/^h\d$/.test(node.role) && !holdsControls) [node.name, node.children] = [tidy(textOf(node.children)), []]
  if (node.role === 'iframe' || isPicture) node.name ||= attributeOf(element, ['title'])
  if (node.role === 'iframe' && !hasBox(element, 2)) node.role = 'box'
  if (matches(element, 'progress, meter')) node.children = [`${element.value} of ${element.max}`]
  if (!childrenOf(element).length && node.role === 'box') node.children = [drawnText(element) || labelOf(element)]
  const isDescribed = node.role === 'img' && (node.name || node.children.some(hasText))
  const smallest = node.role === 'img' ? SMALLEST_PICTURE_PX : 30
  node.isUnreadable = (isPicture && !isDescribed && hasBox(element, smallest)) || undefined
  if (node.isUnreadable) node.states = [UNREADABLE]
}

function statesOf(element) {
  const states = []
  for (const name of ['checked', 'selected', 'expanded', 'pressed', 'invalid', 'readonly']) {
    const given = element.getAttribute(`aria-${name}`)
    if (given && given !== 'false') states.push(given === 'true' ? name : `${name}: ${given}`)
  }
  if (matches(element, ':checked')) states.push(element.localName === 'option' ? 'selected' : 'checked')
  if (matches(element, '[type=checkbox]:indeterminate')) states.push('checked: mixed')
  if (matches(element, '[role=slider]:not(input)') && element.ariaValueNow) states.push(`at ${element.ariaValueNow}`)
  if (matches(element, 'details[open] > summary')) states.push('expanded')
  if (matches(element, 'select[multiple]')) states.push('several can be chosen')
  if (matches(element, ':is(input, textarea)[readonly]')) states.push('readonly')
  if (isDisabled(element)) states.push('disabled')
  // Many pages mark a choice by a class alone.
  if (!states.length && !matches(element, 'input, select, textarea, option'))
    states.push(...[...element.classList].map((name) => name.match(STATE_CLASS)?.[1]).filter(Boolean))
  return [...new Set(states)]
}

const isDisabled = (element) => matches(element, ':disabled, [aria-disabled=true], [aria-disabled=true] *')

function giveUid(node, element, scope, walk) {
  if (node.role === 'box' && matches(element, 'iframe, frame')) return
  node.uid = uidOf(element, `${node.role} ${node.name}`, scope.list, !walk.isLookup) || -1
  walk.uids.push(node.uid)
}

/** Whether it has words that belong to no control. */
const hasText = (node) =>
  typeof node === 'string' ? !!tidy(node) : !node.uid && (!!node.name || !!node.children?.some(hasText))

function textOf(nodes, separator = ' ') {
  const inner = (node) => textOf(node.children ?? []) || node.name || ''
  return joined(nodes).map((node) => (typeof node === 'string' ? node : inner(node))).filter(Boolean).join(separator)
}

const holdsUid = (node) => !!node.uid || !!node.children?.some(holdsUid)

/** The first words in a tree that belong to no control or, with `orLinks`, to a link. */
function firstWords(nodes, orLinks) {
  for (const node of joined(nodes)) {
    const isOwn = !node.uid || (orLinks && node.role === 'link')
    const words = typeof node === 'string' ? node : isOwn && (node.name || firstWords(node.children ?? [], orLinks))
    if (/[\p{L}\p{N}]/u.test(words || '')) return words
  }
  return ''
}

/** Neighbouring texts become one, and empty ones go. */
function joined(nodes) {
  const result = []
  for (const node of nodes) {
    if (typeof node === 'string' && typeof result.at(-1) === 'string') result[result.length - 1] += node
    else result.push(node)
  }
  return result.map((node) => (typeof node === 'string' ? tidy(node) : node)).filter(Boolean)
}
