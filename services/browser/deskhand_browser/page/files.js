// The ways in which a page takes files, other than the browser's own chooser. A file is {name, type, base64}.

/** The element itself, the input that it labels, or the only one inside it. */
function fileInputOf(element) {
  const inputs = [element.control, ...selfAndDescendants(element)].filter((it) => it && matches(it, 'input[type=file]'))
  return new Set(inputs).size === 1 ? inputs[0] : null
}

/** In the order in which they are worth trying. */
function waysToTakeFiles(element) {
  if (isField(element)) return ['paste', 'drop']
  const isClickable = CONTROLS.has(roleOf(element)) || listensTo(element, CLICKS)
  return isClickable || !listensTo(element, DROPS) ? ['click', 'drop', 'paste'] : ['drop', 'click']
}

function transferOf(files) {
  const transfer = new DataTransfer()
  for (const { name, type, base64 } of files) {
    const text = atob(base64)
    transfer.items.add(new File([new Uint8Array(text.length).map((_, index) => text.charCodeAt(index))], name, { type }))
  }
  return transfer
}

let offer = null

/** Answers the page's `showOpenFilePicker`, which no file chooser stands behind. */
function offerFiles(files) {
  offer = { original: window.showOpenFilePicker, isTaken: false }
  if (!offer.original) return
  window.showOpenFilePicker = async () => {
    offer.isTaken = true
    return [...transferOf(files).files].map((file) => ({ kind: 'file', name: file.name, getFile: async () => file }))
  }
}

function isOfferTaken() {
  return !!offer?.isTaken
}

function endOffer() {
  if (offer?.original) window.showOpenFilePicker = offer.original
  offer = null
}

const EVENT_OPTIONS = { bubbles: true, cancelable: true, composed: true }

/** A page takes a drop or a paste by reading its files. Many cancel every drop, only to keep the browser from opening it. */
function isRead(files, dispatch) {
  const transfer = transferOf(files)
  let isTaken = false
  const watch = () => {
    for (const name of ['files', 'items']) {
      const value = transfer[name]
      Object.defineProperty(transfer, name, { get: () => ((isTaken = true), value) })
    }
  }
  dispatch(transfer, watch)
  return isTaken
}

function dropFiles(element, files) {
  const { left, top, width, height } = element.getBoundingClientRect()
  const place = { clientX: left + width / 2, clientY: top + height / 2 }
  return isRead(files, (dataTransfer, watch) => {
    for (const type of ['dragenter', 'dragover', 'drop']) {
      if (type === 'drop') watch()
      element.dispatchEvent(new DragEvent(type, { ...EVENT_OPTIONS, ...place, dataTransfer }))
    }
  })
}

function pasteFiles(element, files) {
  element.focus()
  return isRead(files, (clipboardData, watch) => {
    watch()
    element.dispatchEvent(new ClipboardEvent('paste', { ...EVENT_OPTIONS, clipboardData }))
  })
}
