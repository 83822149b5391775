// When the server says that something has changed, the page fetches itself and takes over the differences.

const RETRY_MS = 3000
const POLL_MS = 4000
const main = document.getElementById('main')
const offline = document.getElementById('offline')

// What the owner has typed, opened or been told stays as it is.
const callbacks = {
  beforeNodeMorphed: (old) => !old.matches?.('form[data-edits], form.htmx-request:not(.inline), .outcome, [data-keep]'),
  beforeAttributeUpdated: (name, element) => !(name === 'open' && element.matches('details')),
}

let latest = Promise.resolve()
let isQueued = false

export function refresh() {
  if (isQueued) return
  isQueued = true
  latest = latest.then(load).catch(() => (offline.hidden = false))
}

async function load() {
  isQueued = false
  const response = await fetch(location.href, { headers: { 'HX-Request': 'true', 'HX-Refreshing': 'true' } })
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
      refresh()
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
