// Which hidden elements would show under the mouse.

const HOVER = /(?<!\\):hover\b/g
const SHOWING_PROPERTIES = ['display', 'visibility', 'height', 'max-height', 'width', 'max-width']
const NAMED_LIKE_ROW_ACTIONS = /action|operat|hover|tool/i

const selectorsBySheet = new WeakMap()

function showsOnHover(element) {
  const root = element.getRootNode()
  const bySheet = [...root.styleSheets, ...root.adoptedStyleSheets].map(hoverSelectorsOf)
  if (bySheet.some((selectors) => selectors && matches(element, selectors))) return true
  // The rules of another site's style sheet cannot be read.
  const row = element.closest('tr, li')
  if (bySheet.includes(null) && row && NAMED_LIKE_ROW_ACTIONS.test(element.getAttribute('class'))) return true
  // A script shows a thing by these two. What has no size instead is there for screen readers.
  if (element.checkVisibility({ visibilityProperty: true })) return false
  const around = [...selfAndAncestors(parentOf(element))].slice(0, 3).filter((it) => !matches(it, 'html, body'))
  // Popups wait side by side at the end of the page, and each listens only to keep itself open.
  const before = element.previousElementSibling
  if (before && hasBox(before) && !isFloating(before)) around.push(before)
  return around.some((it) => listensTo(it, HOVERS) && !listensTo(it, CLICKS))
}

function hoverSelectorsOf(sheet) {
  try {
    const { length } = sheet.cssRules
    if (selectorsBySheet.get(sheet)?.length !== length) {
      const selectors = [...hoverSelectorsIn(sheet.cssRules, '')]
      // :is() passes over a selector that it does not know.
      selectorsBySheet.set(sheet, { length, selectors: selectors.length ? `:is(${selectors.join()})` : '' })
    }
    return selectorsBySheet.get(sheet).selectors
  } catch {
    return null
  }
}

function* hoverSelectorsIn(rules, outer) {
  for (const rule of rules) {
    const selector = rule.selectorText?.replaceAll('&', `:is(${outer})`) ?? outer
    if (rule.style && selector.includes(':hover')) {
      const values = SHOWING_PROPERTIES.map((name) => rule.style.getPropertyValue(name)).filter(Boolean)
      const hides = values.some((value) => /^(none|hidden|0(px)?)$/.test(value))
      if (values.length && hides === selector.includes(':not(:hover)')) {
        const parts = selector.split(/,(?![^(]*\))/).filter((part) => part.includes(':hover'))
        yield parts.join().replaceAll(':not(:hover)', ':is(*)').replace(HOVER, ':is(*)')
      }
    }
    const inner = rule.cssRules ?? rule.styleSheet?.cssRules
    if (inner?.length) yield* hoverSelectorsIn(inner, selector)
  }
}

/** The nth thing that a person might point at to make this element show, from the nearest. */
function hoverTarget(element, n) {
  const around = [...selfAndAncestors(element)].filter((it) => !matches(it, 'html, body'))
  const shown = around.findIndex((it) => it !== element && isOnThePage(it))
  if (shown < 0) return null
  const candidates = [around[shown], around[shown - 1].previousElementSibling, ...around.slice(shown + 1, shown + 3)]
  return candidates.filter((it) => it && isOnThePage(it))[n] ?? null
}

function isOnThePage(element) {
  const { right, bottom } = element.getBoundingClientRect()
  const isMovedAway = getComputedStyle(element).position !== 'static' && (right < -5000 || bottom + scrollY < -5000)
  return hasBox(element) && right + scrollX > 0 && !isMovedAway && element.checkVisibility({ visibilityProperty: true })
}
