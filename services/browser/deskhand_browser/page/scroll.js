// Lists that hold only the rows in view, and scrolling them.

const SLACK_PX = 4
// A list with more texts than this holds its rows, and measuring them all would be slow.
const MOST_MEASURED = 3000
const PICTURES = 'img, canvas, video, iframe, svg, textarea'
const DIRECTIONS = { down: [0, 1], up: [0, -1], right: [1, 0], left: [-1, 0], bottom: [0, 1e6], top: [0, -1e6] }

const pageScroller = () => document.scrollingElement ?? document.documentElement

function canScroll(element, style = getComputedStyle(element)) {
  if (element === pageScroller()) return true
  if (style.overflowX === 'visible' || matches(element, 'html, textarea, select, input')) return false
  const overflows =
    element.scrollHeight > element.clientHeight + SLACK_PX || element.scrollWidth > element.clientWidth + SLACK_PX
  return overflows && (/auto|scroll/.test(style.overflow) || listensTo(element, ['wheel']))
}

function roomIn(scroller) {
  const { scrollTop, scrollLeft, scrollHeight, scrollWidth, clientHeight, clientWidth } = scroller
  const isReversed = getComputedStyle(scroller).flexDirection === 'column-reverse'
  const up = isReversed ? scrollHeight - clientHeight + scrollTop : scrollTop
  return { up, down: scrollHeight - clientHeight - up, left: scrollLeft, right: scrollWidth - clientWidth - scrollLeft }
}

/** Where more is, or may be, than the page holds now. It is '' for a box that is merely long. */
function whereMoreIs(scroller) {
  const room = roomIn(scroller)
  if (room.up + room.down + room.right <= SLACK_PX) return ''
  const isPage = scroller === pageScroller()
  const isWatched = (isPage ? [window, document] : [scroller]).some((it) => listensTo(it, ['scroll', 'wheel']))
  const top = isPage ? 0 : scroller.getBoundingClientRect().top
  const gaps = isPage && !isWatched && !observesScrolling ? [] : gapsIn(scroller, top - room.up)
  const wide = gaps.filter(([from, to]) => to - from > Math.max(scroller.clientHeight * (isPage ? 1 : 0.5), 60))
  const sides = [
    room.up > SLACK_PX && wide.some(([from]) => from < top) && 'above',
    room.down > SLACK_PX && wide.some(([, to]) => to > top + scroller.clientHeight) && 'below',
  ].filter(Boolean)
  if (sides.length) return `more ${sides.join(' and ')}`
  if (room.down > SLACK_PX && (isWatched || observesScrolling)) return 'more may load below'
  return room.right > SLACK_PX && isWatched && !isPage ? 'more may load to the right' : ''
}

/** The stretches, each [from, to], in which nothing is drawn. They stand for the rows that are left out. */
function gapsIn(scroller, top) {
  const isDrawn = (node) => (node.nodeType === 3 ? node.data.trim() : node.nodeType === 1 && matches(node, PICTURES))
  const drawn = [...selfAndDescendants(scroller)].flatMap((element) => [...childrenOf(element)]).filter(isDrawn)
  if (!drawn.length || drawn.length > MOST_MEASURED) return []
  const range = document.createRange()
  const boxes = drawn.map((node) => (range.selectNode(node), range.getBoundingClientRect())).filter((box) => box.height)
  const gaps = []
  let reached = top
  for (const box of [...boxes.sort((a, b) => a.top - b.top), { top: top + scroller.scrollHeight, bottom: 0 }]) {
    if (box.top > reached) gaps.push([reached, box.top])
    reached = Math.max(reached, box.bottom)
  }
  return gaps
}

/** The box around an element that can move in this direction or, with no element, the largest that has more. */
function scrollerFor(element, direction, mustHaveMore) {
  const side = { bottom: 'down', top: 'up' }[direction] ?? direction
  const axis = DIRECTIONS[side][1] ? ['up', 'down'] : ['left', 'right']
  const moves = (it) => canScroll(it) && roomIn(it)[axis[0]] + roomIn(it)[axis[1]] > SLACK_PX
  if (element) {
    const turnsByWheel = (it) => !matches(it, 'html, body') && listensTo(it, ['wheel'])
    return firstOf(selfAndAncestors(element), (it) => moves(it) || turnsByWheel(it)) ?? pageScroller()
  }
  const rank = (it) => (/^more (above|below)/.test(whereMoreIs(it)) ? 2 : listensTo(it, ['scroll']) ? 1 : 0)
  const worth = (it) => rank(it) * 1e9 + it.clientWidth * it.clientHeight
  const fits = (it) => moves(it) && (rank(it) || !mustHaveMore)
  const scrollers = [...selfAndDescendants(document.documentElement)].filter(fits)
  return scrollers.sort((a, b) => worth(b) - worth(a))[0] ?? null
}

/** Moves by nearly one view, so that no row is passed over. `wheel` is for a box that only the mouse wheel moves. */
function scrollOnce(scroller, direction) {
  const [x, y] = DIRECTIONS[direction]
  const before = [scroller.scrollLeft, scroller.scrollTop].join()
  const [left, top] = [x * scroller.clientWidth * 0.9, y * scroller.clientHeight * 0.9]
  scroller.scrollBy({ left, top, behavior: 'instant' })
  const moved = [scroller.scrollLeft, scroller.scrollTop].join() !== before
  const wantsWheel = !moved && scroller !== pageScroller() && !canScroll(scroller) && listensTo(scroller, ['wheel'])
  return { moved, wheel: wantsWheel ? [left, top] : null }
}

/** A page hears of scrolling as it is next drawn. A frame that is out of view is not drawn. */
async function nextFrames() {
  await new Promise((done) => {
    requestAnimationFrame(() => requestAnimationFrame(done))
    AbortSignal.timeout(500).onabort = done
  })
}

/** Whole words only, so that "Claim 17" is not found in "Claim 170". */
function showsText(wanted, box) {
  const within = box ?? document.documentElement
  const escaped = tidy(wanted).replace(/[.*+?^${}()|[\]\\]/g, '\\$&')
  const pattern = new RegExp(`(?<![A-Za-z0-9])${escaped}(?![A-Za-z0-9])`, 'i')
  const hosts = [...selfAndDescendants(within)].filter(shadowOf).flatMap((host) => [...shadowOf(host).children])
  return [within, ...hosts].some((it) => pattern.test(tidy(it.innerText)))
}
