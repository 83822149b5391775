// The live view: pictures of the server's page come in, and what is done on them goes back.

import { Chrome } from './chrome.js'
import { Keys } from './keys.js'
import { followPointer } from './pointer.js'

const VIEW_ENDED = 4410
const WIDE = 1100
// The server ends a connection after two minutes, and would drop the keys that are then on their way.
const RENEW_MS = 110_000

const live = document.getElementById('live')
const [stage, canvas, status] = ['.stage', 'canvas', '.status'].map((selector) => live.querySelector(selector))
const hasHands = 'hands' in live.dataset
let socket, keys
let unsent = []

// What is typed between two connections is kept for the next, or a password would lose a letter.
function send(input) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(input))
  else if (input.do !== 'move' && unsent.length < 200) unsent.push(input)
}

const chrome = new Chrome(live, send, () => keys?.focus())

function resize() {
  const isWide = live.querySelector('[data-wide]').ariaPressed === 'true'
  const width = isWide ? WIDE : stage.clientWidth
  const within = (value, most) => Math.round(Math.min(Math.max(value, 200), most))
  send({ do: 'resize', width: within(width, 2560), height: within((stage.clientHeight * width) / stage.clientWidth, 1600) })
}

let drawing = Promise.resolve()
function draw(jpeg) {
  drawing = drawing.then(async () => {
    const picture = await createImageBitmap(jpeg)
    Object.assign(canvas, { width: picture.width, height: picture.height })
    canvas.getContext('2d').drawImage(picture, 0, 0)
    picture.close()
    // A field that has the focus in the picture should take keys. On a phone, that would bring up the keyboard.
    if (!('hasPicture' in live.dataset) && matchMedia('(pointer: fine)').matches) keys?.focus()
    live.dataset.hasPicture = ''
  }).catch(console.warn)
}

function show(state) {
  chrome.show(state)
  keys?.setField(state.field)
  live.toggleAttribute('data-is-typing', state.field !== null)
  status.textContent = state.url || state.tabs.length ? '' : status.dataset.idle
}

function reconnect(delay) {
  if (delay) {
    status.textContent = status.dataset.connecting
    unsent = []
  }
  setTimeout(() => connect().catch(() => reconnect(2000)), delay)
}

async function connect() {
  const body = new URLSearchParams({ csrf: live.dataset.csrf })
  const response = await fetch(live.dataset.ticket, { method: 'POST', body, headers: { 'HX-Request': 'true' } })
  if (response.headers.has('HX-Redirect')) return location.reload()
  if (response.status >= 500) return reconnect(2000)
  if (!response.ok) {
    status.textContent = new DOMParser().parseFromString(await response.text(), 'text/html').body.textContent.trim()
    return
  }
  socket = new WebSocket(new URL((await response.json()).url, location.href).href.replace(/^http/, 'ws'))
  socket.onopen = ({ target }) => {
    setTimeout(() => target.close(1000), RENEW_MS)
    if (hasHands) resize()
    unsent.splice(0).forEach(send)
  }
  socket.onmessage = ({ data }) => (typeof data === 'string' ? show(JSON.parse(data)) : draw(data))
  socket.onclose = ({ code }) => {
    if (code === VIEW_ENDED) status.textContent = status.dataset.ended
    else reconnect(code === 1000 ? 0 : 1500)
  }
}

if (hasHands) {
  keys = new Keys(live.querySelector('.keys'), send, () => live.querySelector('.address input').focus())
  followPointer(canvas, send, (event) => keys.clicked(event, stage))
  new ResizeObserver(resize).observe(stage)
  live.querySelector('[data-keyboard]').onclick = () => keys.focus({ withKeyboard: true })
  live.querySelector('[data-wide]').onclick = ({ target }) => {
    target.ariaPressed = target.ariaPressed !== 'true'
    resize()
  }
}
reconnect(0)
