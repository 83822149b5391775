// When the server says that something has changed, the page fetches itself and takes over the differences.

const RETRY_MS = 3000
const POLL_MS = 4000
const REST_FACTOR = 9
const LONGEST_REST_MS = 5000
const main = document.getElementById('main')
const offline = document.getElementById('offline')

export function holdsTyping(node) {
  const fields = [...(node.querySelectorAll?.('form[data-edits] :is(textarea, [type=text]:not([readonly]))') ?? [])]
  return fields.some((field) => field.value.trim() && field.value !== field.defaultValue)
}

// What the owner has typed, opened or been told stays as it is.
const callbacks = {
  beforeNodeMorphed: (old) => !old.matches?.('form[data-edits], form.htmx-request:not(.inline), .outcome, [data-keep]'),
  beforeNodeRemoved: (old) => !holdsTyping(old),
  beforeAttributeUpdated: (name, element) => !(name === 'open' && element.matches('details')),
}

let latest = Promise.resolve()
let isQueued = false

export function refresh() {
  if (!isQueued) latest = latest.then(load).catch(() => (offline.hidden = false))
  isQueued = true
  return latest
}

// A page that is slow to make is asked for less often, so that an open tab does not slow the runs down.
let restsUntil = 0
let afterTheRest
function refreshSoon() {
  clearTimeout(afterTheRest)
  afterTheRest = setTimeout(refresh, restsUntil - performance.now())
}

async function load() {
  isQueued = false
  const began = performance.now()
  const response = await fetch(location.href, { headers: { 'HX-Request': 'true', 'HX-Refreshing': 'true' } })
  restsUntil = performance.now() + Math.min(REST_FACTOR * (performance.now() - began), LONGEST_REST_MS)
  if (response.headers.has('HX-Redirect')) return location.assign(response.headers.get('HX-Redirect'))
  if (response.status >= 500) throw new Error(response.statusText)
  const page = new DOMParser().parseFromString(await response.text(), 'text/html')
  document.title = page.title
  Idiomorph.morph(main, [...page.getElementById('main').childNodes], { morphStyle: 'innerHTML', callbacks })
  htmx.process(main)
  offline.hidden = true
}

export function keepUpToDate() {
  let seen = main.dataset.revision
  let events, retry
  if (!seen) return

  // A hidden tab lets go: a browser has only six connections for one server.
  function listen() {
    events?.close()
    clearTimeout(retry)
    if (document.hidden) return
    events = new EventSource(`/updates?after=${encodeURIComponent(seen)}`)
    events.onmessage = ({ data }) => {
      seen = data
      refreshSoon()
    }
    events.onerror = () => {
      events.close()
      refresh()
      retry = setTimeout(listen, RETRY_MS)
    }
  }

  document.addEventListener('visibilitychange', listen)
  addEventListener('pagehide', () => events?.close())
  addEventListener('pageshow', ({ persisted }) => persisted && listen())
  listen()
  // What the scheduler takes in is no change of the runner's, so nothing announces it.
  if (main.querySelector('[data-polled]')) setInterval(() => document.hidden || refresh(), POLL_MS)
}
