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
    const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index))
    transfer.items.add(new File([bytes], name, { type }))
  }
  return transfer
}

const handleOf = (file) => ({ kind: 'file', name: file.name, getFile: async () => file })

let offer = null

/** Answers the page's `showOpenFilePicker`, which no file chooser stands behind. */
function offerFiles(files) {
  offer = { original: window.showOpenFilePicker, isTaken: false }
  if (!offer.original) return
  window.showOpenFilePicker = async () => {
    offer.isTaken = true
    return [...transferOf(files).files].map(handleOf)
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

/** A page takes a drop or a paste by reading its files. Many cancel every drop, only so that no file is opened. */
async function isRead(files, dispatch) {
  const transfer = transferOf(files)
  let isTaken = false
  const watch = () => {
    for (const name of ['files', 'items']) {
      const value = transfer[name]
      Object.defineProperty(transfer, name, { get: () => ((isTaken = true), value) })
    }
  }
  const restore = lendEntries()
  dispatch(transfer, watch)
  await nextFrames() // Its handler may read them after an await.
  restore()
  return isTaken
}

/** Pages that take folders ask for each item's place on the disk, and a file from memory has none. */
function lendEntries() {
  const { prototype } = DataTransferItem
  const { webkitGetAsEntry, getAsFileSystemHandle } = prototype
  prototype.webkitGetAsEntry = function () {
    const file = this.getAsFile()
    return { isFile: true, isDirectory: false, name: file.name, fullPath: `/${file.name}`, file: (use) => use(file) }
  }
  prototype.getAsFileSystemHandle = async function () {
    return handleOf(this.getAsFile())
  }
  return () => Object.assign(prototype, { webkitGetAsEntry, getAsFileSystemHandle })
}

async function dropFiles(element, files) {
  const { left, top, width, height } = element.getBoundingClientRect()
  const place = { clientX: left + width / 2, clientY: top + height / 2 }
  return isRead(files, (dataTransfer, watch) => {
    for (const type of ['dragenter', 'dragover', 'drop']) {
      if (type === 'drop') watch()
      element.dispatchEvent(new DragEvent(type, { ...EVENT_OPTIONS, ...place, dataTransfer }))
    }
  })
}

async function pasteFiles(element, files) {
  element.focus()
  return isRead(files, (clipboardData, watch) => {
    watch()
    element.dispatchEvent(new ClipboardEvent('paste', { ...EVENT_OPTIONS, clipboardData }))
  })
}
