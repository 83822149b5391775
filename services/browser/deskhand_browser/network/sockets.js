// A stand-in for WebSocket. sockets.py holds the real one, and replaces the name that the two share.
(() => {
  const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 }
  const { Map, URL, Blob, Uint8Array, DOMException } = window
  const receivers = new Map()

  const tell = (said) => window.NAME(said).catch(() => {})
  const isByScript = () => new Error().stack.includes('deskhand-script')

  function toBase64(bytes) {
    let text = ''
    for (let start = 0; start < bytes.length; start += 8192) {
      text += String.fromCharCode.apply(null, bytes.subarray(start, start + 8192))
    }
    return btoa(text)
  }

  function fromBase64(base64) {
    const text = atob(base64)
    return new Uint8Array(text.length).map((_, index) => text.charCodeAt(index))
  }

  class WebSocket extends EventTarget {
    #id = crypto.getRandomValues(new Uint32Array(4)).join()
    #sending = Promise.resolve()
    readyState = STATES.CONNECTING
    binaryType = 'blob'
    bufferedAmount = 0
    extensions = ''
    protocol = ''
    onopen = null
    onmessage = null
    onerror = null
    onclose = null

    constructor(url, protocols = []) {
      super()
      this.url = new URL(url, document.baseURI).href.replace(/^http/, 'ws')
      if (!/^wss?:/.test(this.url)) throw new DOMException(`The URL '${url}' is invalid.`, 'SyntaxError')
      for (const type of ['open', 'message', 'error', 'close']) {
        this.addEventListener(type, (event) => this[`on${type}`]?.(event))
      }
      receivers.set(this.#id, (news) => this.#receive(news))
      tell({ do: 'open', id: this.#id, url: this.url, protocols: [protocols].flat(), byScript: isByScript() })
    }

    send(data) {
      if (this.readyState === STATES.CONNECTING) throw new DOMException('Still connecting.', 'InvalidStateError')
      if (this.readyState !== STATES.OPEN) return
      const isBinary = data instanceof Blob || data instanceof ArrayBuffer || ArrayBuffer.isView(data)
      // A Blob copies the bytes at once, as the real one does.
      const content = isBinary
        ? new Blob([data]).arrayBuffer().then((buffer) => ({ base64: toBase64(new Uint8Array(buffer)) }))
        : { text: String(data) }
      this.#inTurn(content, { do: 'send', byScript: isByScript() })
    }

    close(code = 1000, reason = '') {
      if (this.readyState > STATES.OPEN) return
      this.readyState = STATES.CLOSING
      this.#inTurn({ code, reason }, { do: 'close' })
    }

    #inTurn(content, said) {
      this.#sending = this.#sending.then(async () => void tell({ ...(await content), ...said, id: this.#id }))
    }

    #receive({ event, text, base64, protocol, code, reason }) {
      if (event === 'open') {
        if (this.readyState !== STATES.CONNECTING) return
        Object.assign(this, { readyState: STATES.OPEN, protocol })
        this.dispatchEvent(new Event('open'))
      } else if (event === 'message') {
        const bytes = base64 === undefined ? null : fromBase64(base64)
        const data = !bytes ? text : this.binaryType === 'blob' ? new Blob([bytes]) : bytes.buffer
        this.dispatchEvent(new MessageEvent('message', { data, origin: new URL(this.url).origin }))
      } else {
        receivers.delete(this.#id)
        this.readyState = STATES.CLOSED
        if (code === 1006) this.dispatchEvent(new Event('error'))
        this.dispatchEvent(new CloseEvent('close', { code, reason, wasClean: code !== 1006 }))
      }
    }
  }

  Object.assign(WebSocket, STATES)
  Object.assign(WebSocket.prototype, STATES)
  Object.defineProperty(window, 'NAMENews', { value: (news) => receivers.get(news.id)?.(news) })
  window.WebSocket = WebSocket
})()
