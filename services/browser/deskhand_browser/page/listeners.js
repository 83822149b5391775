// Which elements react to the mouse, however their handlers were attached.

const CLICKS = ['click', 'dblclick', 'contextmenu', 'auxclick', 'mousedown', 'mouseup', 'pointerdown', 'pointerup']
const PRESSES = [...CLICKS, 'touchstart', 'touchend']
const HOVERS = ['mouseenter', 'mouseover', 'pointerenter', 'pointerover']
const DROPS = ['drop']

// How a handler asks what was clicked, and the selector for what it asks.
const TESTS_IN_SOURCE = [
  [/\.(?:closest|matches|is)\(\s*(["'`])(.+?)\1/g, (_, selector) => selector],
  [/(?:classList\.contains\(|hasClass\(|className\.\w+\(|className\s*===?)\s*["'`]([\w-]+)/g, (name) => `.${name}`],
  [/(?:target|srcElement)\.id\s*===?\s*["'`]([\w-]+)/g, (id) => `#${id}`],
  [/(?:target|srcElement)\.(?:get|has)Attribute\(\s*["'`](?!class|id|style)([\w-]+)/g, (name) => `[${name}]`],
]

const WIDEST_ICON_PX = 100

const sources = new WeakMap()

/** React, Svelte and Solid listen at the root, and keep each element's handlers on it. */
function keptByFrameworks(target, types) {
  const found = []
  for (const key of Object.keys(target)) {
    if (/^__react(Props|EventHandlers)\$/.test(key)) {
      for (const [name, handler] of Object.entries(target[key] ?? {}))
        if (handler && types.includes(name.toLowerCase().replace('double', 'dbl').slice(2))) found.push(handler)
    } else if (/^(__|\$\$)/.test(key) && types.includes(key.slice(2))) found.push(target[key])
  }
  return found
}

/** Each is {handler}, or {selector} if jQuery passes it on to the descendants that match. */
function handlersOf(target, types) {
  const isElement = target.nodeType === 1
  const found = isElement ? keptByFrameworks(target, types).map((handler) => ({ handler })) : []
  const added = listeners.get(target)
  const isReactRoot = added && Object.keys(target).some((key) => key.startsWith('_reactListening'))
  const jQuery = added && window.jQuery?._data?.(target)
  for (const type of types) {
    // React gives its roots an empty onclick, for Safari.
    if (target[`on${type}`] && !isReactRoot) found.push({ handler: target[`on${type}`] })
    for (const handler of added?.get(type) ?? []) {
      if (handler === jQuery?.handle) found.push(...(jQuery.events?.[type] ?? []))
      else if (isReactRoot ? !sourceOf(handler).includes('[native code]') : !isPlaywrights(handler))
        found.push({ handler })
    }
  }
  return found
}

// It listens to every click in the window, from its first use of a page.
const isPlaywrights = (handler) => sourceOf(handler).includes('_hitTargetInterceptor')

const listensTo = (target, types) => handlersOf(target, types).some(({ selector }) => !selector)

function sourceOf(handler) {
  // Vue wraps a handler, and keeps it as `value`.
  const inner = handler?.handleEvent ?? handler?.value ?? handler
  if (typeof inner !== 'function') return ''
  if (!sources.has(inner)) sources.set(inner, Function.prototype.toString.call(inner))
  return sources.get(inner)
}

/** The descendants that these handlers are known to act for. */
function selectorsOf(handlers) {
  const selectors = handlers.flatMap(({ selector, handler }) => {
    if (selector) return [selector]
    // One that asks "is the click outside of …?" acts for everything else.
    const source = sourceOf(handler).replace(/![\w$.()?]*\.(closest|matches|is)\(/g, '')
    return TESTS_IN_SOURCE.flatMap(([test, selectorFor]) =>
      [...source.matchAll(test)].map((match) => selectorFor(...match.slice(1))),
    )
  })
  const isValid = (selector) => matches(document.documentElement, `${selector}, :root`)
  return selectors.filter((selector) => selector !== '*' && isValid(selector))
}

/** Whether a handler of this element may be meant for the things in it, and not for it as a whole. */
function mayDelegate(element, handlers) {
  const own = handlers.filter(({ selector }) => !selector)
  if (!own.length) return false
  const readsTarget = ({ handler }) => /\.(target|srcElement|composedPath)\b|\{\s*target\b/.test(sourceOf(handler))
  if (own.some(readsTarget)) return true
  return !matches(element, 'tr, li') && !!firstOf(selfAndDescendants(element), (it) => it !== element && isRepeated(it))
}

function isRepeated(element) {
  if (matches(element, 'li, tr')) return true
  if (matches(element, 'td, th, p, br, svg *')) return false
  const isAlike = (other) => other?.localName === element.localName && other.classList[0] === element.classList[0]
  return isAlike(element.previousElementSibling) || isAlike(element.nextElementSibling)
}

/** Below a handler that delegates, this is what it could tell from its neighbours. */
function couldBeTarget(element) {
  const hasData = element.getAttributeNames().some((name) => /^data-(?!v-|test|tooltip|react)/.test(name))
  const isBare = !element.firstElementChild && !tidy(element.textContent)
  if (isBare || element.localName === 'svg') {
    const isIcon = element.localName === 'i' && !!iconClassOf(element)
    return (hasData || isIcon) && element.getBoundingClientRect().width <= WIDEST_ICON_PX
  }
  // The face of a dropdown is clicked as the dropdown.
  const isFace = matches(element, ':is([role=menu], [role=combobox]) > *')
  if (matches(element, 'a:not([name]), [role=gridcell], [tabindex="0"]') && !isFace) return true
  if (matches(element, 'h1, h2, h3, h4, h5, h6, label, th, thead *')) return hasData
  return hasData || isRepeated(element) || (!element.firstElementChild && element.hasAttribute('id'))
}
