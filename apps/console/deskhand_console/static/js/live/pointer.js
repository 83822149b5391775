// A mouse is passed on as it is. A finger taps to click, swipes to scroll, and drags sideways or after a hold.

const SLOP = 8
const HOLD_MS = 350
const LINE = 32

export function followPointer(canvas, send, clicked) {
  const within = (fraction) => Math.min(1, Math.max(0, fraction))
  function at({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect()
    return { x: within((clientX - box.left) / box.width), y: within((clientY - box.top) / box.height) }
  }
  let last = { timeStamp: -Infinity }
  let clicks = 0
  let finger = null

  function press(event) {
    const isRepeat = event.timeStamp - last.timeStamp < 400 && distance(event, last) < SLOP
    clicks = isRepeat ? Math.min(3, clicks + 1) : 1
    last = event
    send({ do: 'down', ...at(event), clicks })
  }

  canvas.addEventListener('pointerdown', (event) => {
    if (event.button !== 0 || !event.isPrimary) return
    canvas.setPointerCapture(event.pointerId)
    if (event.pointerType === 'touch') {
      finger = { start: event, latest: event, does: 'tap' }
    } else {
      clicked(event)
      press(event)
    }
  })

  canvas.addEventListener('pointermove', (event) => {
    if (!event.isPrimary) return
    if (finger?.does === 'tap' && distance(event, finger.start) > SLOP) {
      // A slider that proves that one is human is dragged sideways.
      const isSideways = Math.abs(event.clientX - finger.start.clientX) > 2 * Math.abs(event.clientY - finger.start.clientY)
      const wasHeld = event.timeStamp - finger.start.timeStamp > HOLD_MS
      finger.does = isSideways || wasHeld ? 'drag' : 'scroll'
      if (finger.does === 'drag') press(finger.start)
    }
    if (finger?.does === 'scroll') {
      const scale = canvas.width / canvas.clientWidth
      const [dx, dy] = ['clientX', 'clientY'].map((axis) => (finger.latest[axis] - event[axis]) * scale)
      send({ do: 'wheel', ...at(finger.start), dx, dy })
      finger.latest = event
    } else if (finger?.does !== 'tap') {
      send({ do: 'move', ...at(event) })
    }
  })

  function release(event) {
    if (!event.isPrimary || (event.type === 'pointerup' && event.button !== 0)) return
    const isTap = finger?.does === 'tap' && event.type === 'pointerup'
    if (isTap) {
      clicked(event)
      press(event)
    }
    if (isTap || !finger || finger.does === 'drag') send({ do: 'up', ...at(event), clicks: clicks || 1 })
    finger = null
  }
  canvas.addEventListener('pointerup', release)
  canvas.addEventListener('pointercancel', release)

  // Or the press would take the focus from the field that gets the keys.
  for (const type of ['mousedown', 'touchend', 'contextmenu']) {
    canvas.addEventListener(type, (event) => event.cancelable && event.preventDefault())
  }
  canvas.addEventListener('wheel', (event) => {
    event.preventDefault()
    const scale = event.deltaMode ? LINE : 1
    send({ do: 'wheel', ...at(event), dx: event.deltaX * scale, dy: event.deltaY * scale })
  }, { passive: false })
}

const distance = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY)
