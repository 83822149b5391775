// Finds the point at which a click reaches an element, or what is in the way.

const FRACTIONS = [0.5, 0.1, 0.3, 0.7, 0.9, 0.02, 0.98]
const WRAPPER_PADDING_PX = 24
const OWN_CONTROLS = 'a[href], button, select, input[type=checkbox], input[type=radio], [role=button]'

/** `obstacle` is null, 'scrolled' (ask again), 'hidden', 'disabled' or 'covered'. */
function aim(element, { mayScroll, mayBeDisabled }) {
  if (isDisabled(element) && !mayBeDisabled) return { obstacle: 'disabled' }
  if (!isOnThePage(element) && !boxesOf(element).length) return { obstacle: 'hidden' }
  const hits = pointsOf(element).map(([x, y]) => ({ x, y, hit: elementAt(x, y) }))
  const point =
    hits.find(({ hit }) => reaches(hit, element, true)) ??
    hits.find(({ hit }) => reaches(hit, element, false) || isFaceOf(element, hit))
  if (point) {
    const { left, top } = element.getBoundingClientRect()
    const force = !isWithin(point.hit, element) || neverRests(element)
    const offset = { x: point.x - left - element.clientLeft, y: point.y - top - element.clientTop }
    return { obstacle: null, x: point.x, y: point.y, offset, force }
  }
  if (mayScroll && isOnThePage(element)) {
    element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' })
    return { obstacle: 'scrolled' }
  }
  const cover = hits.find(({ hit }) => hit && !isWithin(element, hit))?.hit
  const dialog = !cover && hits.length && document.querySelector('dialog:modal')
  return cover || dialog ? covered(cover || dialog, element) : { obstacle: 'hidden' }
}

/** A row of a grid may have no box of its own. Then one of its cells takes the click for it. */
function drawnPartOf(element) {
  if (getComputedStyle(element).display !== 'contents') return null
  const isPlain = (it) => hasBox(it) && !matches(it, OWN_CONTROLS) && !listensTo(it, CLICKS)
  return firstOf(element.children, isPlain)
}

/** Keys reach a field under any cover, but a person's would not reach one behind a dialog or a spinner. */
function isBehindBackdrop(element) {
  const { left, top, width, height } = element.getBoundingClientRect()
  const inView = (at, limit) => Math.min(Math.max(at, 0), limit - 1)
  const hit = elementAt(inView(left + width / 2, innerWidth), inView(top + height / 2, innerHeight))
  const fillsTheView = (it) => it.offsetWidth >= innerWidth * 0.9 && it.offsetHeight >= innerHeight * 0.9
  return !!firstOf(selfAndAncestors(hit), (it) => isFloating(it) && fillsTheView(it) && !isWithin(element, it))
}

/** What the page around a frame has put over a point in it. */
function coverOfFrame(frame, inner) {
  const { left, top } = frame.getBoundingClientRect()
  const [x, y] = [left + frame.clientLeft + inner.x, top + frame.clientTop + inner.y]
  const hit = elementAt(x, y)
  const isClear = !hit || isWithin(frame, hit)
  return isClear ? { ...inner, x, y } : covered(hit, frame)
}

function boxesOf(element) {
  const isShown = element.checkVisibility({ visibilityProperty: true })
  const own = [element, ...element.children].flatMap((it) => [...it.getClientRects()])
  return isShown ? own.filter(({ width, height, right }) => width >= 1 && height >= 1 && right + scrollX > 0) : []
}

function pointsOf(element) {
  const within = (from, to, limit) => [Math.max(from, 0), Math.min(to, limit)]
  return boxesOf(element).slice(0, 3).flatMap((box) => {
    const [left, right] = within(box.left, box.right, innerWidth)
    const [top, bottom] = within(box.top, box.bottom, innerHeight)
    if (left >= right || top >= bottom) return []
    return [0.5, 0.2, 0.8].flatMap((y) => FRACTIONS.map((x) => [left + (right - left) * x, top + (bottom - top) * y]))
  })
}

function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y)
  for (let inner; hit && (inner = shadowOf(hit)?.elementFromPoint(x, y)) && inner !== hit; ) {
    if (!shadowOf(hit).contains(inner)) break
    hit = inner
  }
  return hit
}

/** The middle of a row may be its Delete button. `strictly` keeps off whatever has a uid of its own. */
function reaches(hit, element, strictly) {
  for (const it of selfAndAncestors(hit)) {
    if (it === element || it.control === element) return true
    const isOwnInput = it === element.control
    if (!isOwnInput && (matches(it, OWN_CONTROLS) || (strictly && entriesByElement.has(it)))) return false
  }
  // Text that a slot shows is found as its host.
  return !!hit && shadowOf(hit) === element.getRootNode() && !!element.querySelector('slot')
}

/** A styled field draws its hint or its choice over the real input, in a wrapper that is hardly taller. */
function isFaceOf(field, hit) {
  if (!hit || !matches(field, 'input, textarea')) return false
  const wrapper = firstOf(selfAndAncestors(field), (it) => isWithin(hit, it))
  const isSnug = wrapper.offsetHeight <= field.offsetHeight + WRAPPER_PADDING_PX && !matches(wrapper, 'html, body')
  return isSnug && reaches(hit, wrapper, false)
}

function neverRests(element) {
  const isEndless = (animation) => animation.effect?.getComputedTiming().iterations === Infinity
  return !!firstOf(selfAndAncestors(element), (it) => it.getAnimations().some(isEndless))
}

/** A backdrop has no words, but the dialog that comes with it has. */
function covered(cover, element) {
  const around = new Set(selfAndAncestors(element))
  const layers = [...selfAndAncestors(cover)].filter((it) => !around.has(it))
  const dialogs = [...document.querySelectorAll('dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]')]
  const floating = [layers.at(-1)?.nextElementSibling, layers.at(-1)?.previousElementSibling].filter(
    (it) => it && !around.has(it) && isFloating(it),
  )
  const shown = [...layers.reverse(), ...dialogs, ...floating].filter((it) => it.checkVisibility())
  const words = shown.map((it) => tidy(it.innerText) || labelOf(it)).find(Boolean)
  return { obstacle: 'covered', cover: words || nameByLooks(cover) || cover.localName }
}
