// `run.handleItems`, the loop of every lesson: drop what is done, choose for each item, take the steps, and report.
// Between `workOn(item)` and `workOn(null)`, the ledger refuses a write for any other item.
((call, workOn) => async (items, { read = (item) => item, decide, actions }) => {
  // After so many, the site or the lesson is at fault, and not the items.
  const FAULTS_IN_A_ROW = 3

  const choices = Object.keys(actions)
  const { ids, room, rule } = await call('items_to_do', { ids: items.map((item) => item.id), choices })
  const toDo = new Set(ids)
  const report = { listed: items.length, doneBefore: items.length - ids.length, left: 0, waiting: 0, faults: [] }
  const [chosen, unsure] = [[], []]
  let faultsInARow = 0

  function byWords({ text }) {
    const values = text.replace(/^.*:\t/gm, '').replace(/\s+/g, ' ').toLowerCase()
    const whole = (words) => words.trim().toLowerCase().replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replace(/\s+/g, ' ').replace(/^\b|\b$/g, '\\b')
    const fitting = choices.filter((choice) => rule.words[choice]?.some((words) => new RegExp(whole(words)).test(values)))
    return { choice: fitting.length > 1 ? 'ask' : (fitting[0] ?? 'leave') }
  }

  function note(item, { choice, ...texts }, whole = item) {
    if (choice === 'ask') unsure.push({ item, whole })
    else if (!choices.includes(choice)) report.left++
    else if (room[choice]-- > 0) chosen.push({ item, whole, choice, texts })
    else report.waiting++
  }

  async function choose(item) {
    if (rule.by === 'all') return note(item, { choice: choices[0] })
    const whole = await read(item)
    note(item, rule.by === 'words' ? byWords(whole) : await decide(whole), whole)
  }

  async function act({ item, choice, texts }) {
    const missing = () => fail(new Error('its steps type a text that only a model can write, and its rule asks no model'))
    const given = new Proxy(texts, { get: (_, name) => texts[name] ?? texts.owners_words ?? (rule.by === 'model' ? '' : missing()) })
    workOn({ id: String(item.id), actions: choice.split(' + ') })
    try {
      let outcome
      do {
        // The ledger says what came of it, whatever the steps say.
        await actions[choice](item, given).catch((error) => error.fromTool || fail(error))
        outcome = await call('item_outcome')
      } while (outcome === 'page_lost')
      return outcome
    } finally {
      workOn(null)
    }
  }

  function fail(error) {
    throw error
  }

  async function unlessItKeepsFailing(work, facts) {
    if (faultsInARow >= FAULTS_IN_A_ROW) return void report.waiting++
    try {
      faultsInARow = (await work()) === 'failed' ? faultsInARow + 1 : 0
    } catch (error) {
      if (!error.fromTool) throw error
      faultsInARow++
      report.faults.push({ ...facts, why: error.message })
    }
  }

  async function actOnTheChosen() {
    faultsInARow = 0
    for (const one of chosen.splice(0)) await unlessItKeepsFailing(() => act(one), { item: one.whole, choice: one.choice, texts: one.texts })
  }

  for (const item of items.filter(({ id }) => toDo.has(String(id)))) {
    if (choices.some((choice) => room[choice] > 0)) await unlessItKeepsFailing(() => choose(item), { item })
    else report.waiting++
  }
  await actOnTheChosen()
  // A question makes the run wait, so it comes last, and not before a broken step has been dealt with.
  if (unsure.length && !report.faults.length) {
    const asked = unsure.splice(0)
    const answers = await call('ask_about_items', { items: asked.map(({ whole }) => whole), choices })
    asked.forEach(({ item, whole }, place) => note(item, answers[place], whole))
    await actOnTheChosen()
  }
  await call('report_items', { ...report, unanswered: unsure.map(({ item }) => item) })
})
