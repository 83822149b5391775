// Runs before a routine, in QuickJS. It fixes the clock and the random numbers, and returns
// the one function through which Python starts the routine, feeds it results and hears from it.
((handleItemsWith) => {
  const { parse, stringify } = JSON
  const waiting = []
  let calls = []
  let outcome = null
  let logged = ''
  let currentItem = null

  class HandOver {
    constructor(note) {
      this.note = typeof note === 'string' ? note : (stringify(note) ?? '')
    }
  }

  function fixClock(now) {
    const Real = Date
    const fixed = Real.parse(now)
    Real.now = () => fixed
    globalThis.Date = Real.prototype.constructor = new Proxy(Real, {
      construct: (_, args, target) => Reflect.construct(Real, args.length ? args : [fixed], target),
      apply: () => new Real(fixed).toString(),
    })
    globalThis.performance = { now: () => 0, timeOrigin: fixed }
  }

  function fixRandom(seed) {
    Math.random = () => {
      seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0
      return seed / 2 ** 32
    }
  }

  function compile(source) {
    try {
      return (0, eval)(`(${source}\n)`)
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error
      return (0, eval)(source)
    }
  }

  function log(...values) {
    const line = values.map((value) => (typeof value === 'string' ? value : stringify(value))).join(' ')
    logged = `${logged}${line}\n`.slice(0, 10000)
  }

  function call(tool, args = {}) {
    return new Promise((resolve, reject) => {
      calls.push([String(tool), parse(stringify(args)), currentItem])
      waiting.push({ resolve, reject })
    })
  }

  async function start({ source, seed, run }) {
    fixClock(run.now)
    fixRandom(seed)
    globalThis.console = { log, info: log, warn: log, error: log, debug: log }
    try {
      const routine = compile(source)
      if (typeof routine !== 'function') throw new Error('it must be one function: async (run) => { ... }')
      const value = await routine({
        ...run,
        call,
        decide: (question) => call('decide', question),
        handleItems: handleItemsWith(call, (item) => (currentItem = item)),
        handOver: (note) => new HandOver(note),
      })
      if (value instanceof HandOver) outcome = { handOver: value.note }
      else outcome = { returned: typeof value === 'string' ? value : (stringify(value) ?? '') }
    } catch (error) {
      const line = /<input>:(\d+)/.exec(error?.stack ?? '')?.[1]
      const where = line && !error.fromTool ? ` (line ${line})` : ''
      outcome = { failed: `${error?.message ?? error ?? 'out of memory'}${where}` }
    }
  }

  function settle({ ok, value }) {
    const { resolve, reject } = waiting.shift()
    if (ok) resolve(value)
    else reject(Object.assign(new Error(value), { fromTool: true }))
  }

  function poll() {
    const news = { calls, logged, ...outcome }
    calls = []
    logged = ''
    return stringify(news)
  }

  return (name, json) => ({ start, settle, poll })[name](parse(json))
})
