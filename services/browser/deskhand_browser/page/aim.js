// Finds the point at which a click reaches an element, or what is in the way.

const FRACTIONS = [0.5, 0.1, 0.3, 0.7, 0.9, 0.02, 0.98]
const OWN_CONTROLS = 'a[href], button, select, input[type=checkbox], input[type=radio], [role=button]'

/** `obstacle` is null, 'scrolled' (ask again), 'hidden', 'disabled' or 'covered'. */
function aim(element, { mayScroll, mayBeDisabled }) {
  if (isDisabled(element) && !mayBeDisabled) return { obstacle: 'disabled' }
  if (!isOnThePage(element) && !boxesOf(element).length) return { obstacle: 'hidden' }
  const hits = pointsOf(element).map(([x, y]) => ({ x, y, hit: elementAt(x, y) }))
  const point = hits.find(({ hit }) => reaches(hit, element, true)) ?? hits.find(({ hit }) => reaches(hit, element, false))
  if (point) {
    const { left, top } = element.getBoundingClientRect()
    const isDirect = !!firstOf(selfAndAncestors(point.hit), (it) => it === element)
    const offset = { x: point.x - left - element.clientLeft, y: point.y - top - element.clientTop }
    return { obstacle: null, x: point.x, y: point.y, offset, isDirect }
  }
  if (mayScroll && isOnThePage(element)) {
    element.scrollIntoView({ block: 'center', inline: 'nearest', behavior: 'instant' })
    return { obstacle: 'scrolled' }
  }
  const cover = hits.find(({ hit }) => hit && !firstOf(selfAndAncestors(element), (it) => it === hit))?.hit
  const dialog = !cover && hits.length && document.querySelector('dialog:modal')
  return cover || dialog ? covered(cover || dialog, element) : { obstacle: 'hidden' }
}

/** What the page around a frame has put over a point in it. */
function coverOfFrame(frame, inner) {
  const { left, top } = frame.getBoundingClientRect()
  const [x, y] = [left + frame.clientLeft + inner.x, top + frame.clientTop + inner.y]
  const hit = elementAt(x, y)
  const isClear = !hit || !!firstOf(selfAndAncestors(frame), (it) => it === hit)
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

/** A backdrop has no words, but the dialog that comes with it has. */
function covered(cover, element) {
  const around = new Set(selfAndAncestors(element))
  const layers = [...selfAndAncestors(cover)].filter((it) => !around.has(it))
  const dialogs = [...document.querySelectorAll('dialog[open], [role=dialog], [role=alertdialog], [aria-modal=true]')]
  const floating = [layers.at(-1)?.nextElementSibling, layers.at(-1)?.previousElementSibling].filter(
    (it) => it && !around.has(it) && /fixed|absolute/.test(getComputedStyle(it).position),
  )
  const shown = [...layers.reverse(), ...dialogs, ...floating].filter((it) => it.checkVisibility())
  const words = shown.map((it) => tidy(it.innerText) || labelOf(it)).find(Boolean)
  return { obstacle: 'covered', cover: words || nameByLooks(cover) || cover.localName }
}
