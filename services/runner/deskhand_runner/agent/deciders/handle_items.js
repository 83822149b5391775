// `run.handleItems`, the loop of every lesson: drop what is done, choose for each item, take the steps, and report.
// Between `workOn(item)` and `workOn(null)`, the ledger refuses a write for any other item.
((call, workOn) => async ({ list, read = async (item) => item, decide, actions }) => {
  // After so many, the site or the lesson is at fault, and not the items.
  const FAULTS_IN_A_ROW = 3

  const [items, choices] = [await list(), Object.keys(actions)]
  const { ids, failedBefore, room, rule } = await call('items_to_do', { ids: items.map((item) => item.id), choices })
  const byId = new Map(items.map((item) => [String(item.id), item]))
  const queue = ids.map((id) => byId.get(id))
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
    else if (room[choice] > 0) {
      room[choice]--
      chosen.push({ item, whole, choice, texts })
    } else report.waiting++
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

  /** False if it did not fit. */
  async function tried(work, facts) {
    try {
      return await work()
    } catch (error) {
      if (!error.fromTool) throw error
      report.faults.push({ ...facts, why: error.message })
      return false
    }
  }

  async function chooseWhileThereIsRoom() {
    let inARow = 0
    while (queue.length && choices.some((choice) => room[choice] > 0)) {
      const item = queue.shift()
      inARow = (await tried(() => choose(item), { item })) === false ? inARow + 1 : 0
      if (inARow >= FAULTS_IN_A_ROW) report.waiting += queue.splice(0).length
    }
  }

  async function actOnTheChosen() {
    while (chosen.length && faultsInARow < FAULTS_IN_A_ROW) {
      const one = chosen.shift()
      const outcome = await tried(() => act(one), { item: one.whole, choice: one.choice, texts: one.texts })
      faultsInARow = !outcome || outcome === 'failed' ? faultsInARow + 1 : 0
      if (!outcome || outcome === 'gone') room[one.choice]++
    }
  }

  /** The owner may take days, so an answer counts only for an item that still says what they were shown. */
  async function askTheOwner(asked) {
    const ask = (them, mayAsk) => call('ask_about_items', { items: them.map(({ whole }) => whole), choices, mayAsk })
    const answers = await ask(asked, true)
    const isWork = (place) => choices.includes(answers[place].choice)
    asked.forEach(({ item, whole }, place) => isWork(place) || note(item, answers[place], whole))
    const wanted = new Set(asked.filter((_, place) => isWork(place)).map(({ item }) => item.id))
    for (const item of wanted.size ? (await list()).filter(({ id }) => wanted.has(id)) : []) {
      const whole = await tried(() => read(item), { item })
      if (whole) note(item, (await ask([{ whole }], false))[0], whole)
    }
  }

  do {
    await chooseWhileThereIsRoom()
    await actOnTheChosen()
  } while (queue.length && faultsInARow < FAULTS_IN_A_ROW && choices.some((choice) => room[choice] > 0))
  // A question makes the run wait, so it comes last, and not before the owner has heard of a broken step.
  if (unsure.length && report.faults.every(({ item }) => failedBefore.includes(String(item.id)))) {
    faultsInARow = 0
    await askTheOwner(unsure.splice(0))
    await actOnTheChosen()
  }
  report.waiting += queue.length + chosen.length
  await call('report_items', { ...report, unanswered: unsure.map(({ item }) => item) })
})
