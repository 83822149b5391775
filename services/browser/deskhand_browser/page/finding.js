// Finds a control as a person would, by {role, name, near}, and says how one would find a given control.

const SECTION_TITLES = 'h1, h2, h3, h4, h5, h6, legend, caption, summary'

/** Those of the latest snapshot, each as {uid, element, role, name}. */
function controlsNow() {
  return latestUids.flatMap((uid) => {
    const entry = entriesByUid.get(uid)
    const element = entry && heldBy(entry)
    const [, role, name] = entry?.label.match(/^(\S+) (.*)$/s) ?? []
    return element ? [{ uid, element, role, name }] : []
  })
}

/** A name counts only whole, so "Close" never finds "Close all". 0 if it does not fit. */
function rankOfName(control, { role, name }) {
  if (role && control.role !== (SHORT_ROLES[role] ?? role)) return 0
  const plain = (text) => tidy(text).toLowerCase().replace(/\s*[:：]$/, '')
  if (!name || plain(control.name) === plain(name)) return 3
  if (!isField(control.element) && plain(control.element.innerText) === plain(name)) return 2
  return name.includes('*') && wildcard(plain(name), '.*').test(plain(control.name)) ? 1 : 0
}

function controlsNamed(target, among = controlsNow()) {
  const ranks = among.map((it) => rankOfName(it, target))
  const best = ranks.reduce((a, b) => Math.max(a, b), 1)
  return among.filter((_, place) => ranks[place] === best)
}

/** The uid of each control that fits. It needs a fresh snapshot. */
function uidsFitting({ near, nth, ...target }) {
  let found
  if (near?.id) {
    const row = rowOfItem(near)
    const isTheRowItself = !target.role && !target.name
    const inside = controlsNow().filter(({ element }) => row && (isTheRowItself ? element === row : isWithin(element, row)))
    found = controlsNamed(target, inside)
  } else {
    const rivals = controlsNamed(target)
    const lines = (near ?? '').split('\n').map((line) => line.replace(/^.*:\t/, '')).filter(tidy)
    found = rivals.filter((it, place) => lines.every((line) => showsText(line, scopeOf(rivals, place))))
  }
  return (nth ? found.slice(nth - 1, nth) : found).map(({ uid }) => uid)
}

/** What belongs to one of several controls of one name: its row, or else all around it that holds no other. */
function scopeOf(rivals, place) {
  const { element } = rivals[place]
  const shared = new Set([rivals[place - 1], rivals[place + 1]].flatMap((it) => [...selfAndAncestors(it?.element)]))
  const own = [...selfAndAncestors(element)].filter((it) => !shared.has(it))
  const isACard = (it) => isRepeated(it) && it.childElementCount > 1 && linesIn(it).length > (it.parentElement.childElementCount > 8 ? 0 : 1)
  return own.find((it) => it !== element && (matches(it, MARKED_ROWS) ? titleOf(it, element) : isACard(it))) ?? own.at(-1) ?? element
}

/** As `ShownStep` has it. It needs a fresh snapshot, and gives null for what is no control. */
function describeControlAt(pointedAt) {
  const controls = controlsNow()
  const byElement = new Map(controls.map((it) => [it.element, it]))
  const around = [...selfAndAncestors(pointedAt), ...(pointedAt.labels ?? [])].flatMap((it) => [it.control, it])
  const control = around.map((it) => byElement.get(it)).find(Boolean)
  if (!control || matches(control.element, 'iframe, html, body:not([contenteditable])')) return null
  const { element, role, name } = control
  const rivals = controlsNamed({ role, name }, controls)
  const place = rivals.indexOf(control)
  const title = rivals.length > 1 && tidy(scopeOf(rivals, place).querySelector(SECTION_TITLES)?.innerText)
  const ownRow = scopeOf([control], 0)
  const isTelling = title && !/\d/.test(title) && uidsFitting({ role, name, near: title }).length === 1
  return {
    target: { role, name, ...(isTelling ? { near: title } : rivals.length > 1 ? { nth: place + 1 } : {}) },
    link: matches(element, 'a[href]:not([href="#"])') && element.href.startsWith?.('http') ? element.href : null,
    row: describeRow(element),
    nth_in_row: controls.filter((it) => it.role === role && isWithin(it.element, ownRow)).indexOf(control) + 1,
    title: titleOfThePage(),
    is_password: element.type === 'password',
  }
}

function targetAndControl(element, withTheControl) {
  return [targetOf(element), withTheControl ? describeControlAt(element) : null]
}
