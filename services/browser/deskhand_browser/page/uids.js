// An element keeps its uid for as long as it is on the page, and no uid is ever given to another thing.
//
// A list that holds only the rows in view makes them anew as it scrolls, or uses one element for row after row.
// There a uid goes with what its row says, so that it survives the first and never follows the second.

const entriesByElement = new WeakMap()
const entriesByRow = new Map()
const entriesByUid = new Map()
let nextUid = 1

/** `label` tells the controls of one row apart. With `mayBeNew` false, it gives 0 for a thing that has no uid yet. */
function uidOf(element, label, list, mayBeNew) {
  const row = list ? rowOf(element, list) : ''
  const key = `${label} ${row}`
  let entry = entriesByElement.get(element)
  if (!entry || heldBy(entry) !== element) {
    const earlier = row && entriesByRow.get(key)
    // Of two rows that read the same, only the element tells which is which.
    if (earlier && heldBy(earlier)) earlier.hasTwin = true
    entry = earlier && !earlier.hasTwin ? earlier : mayBeNew && { uid: nextUid++, hasTwin: !!earlier }
    if (!entry) return 0
    entry.element = new WeakRef(element)
    entriesByElement.set(element, entry)
    entriesByUid.set(entry.uid, entry)
  }
  entry.label = label
  if (row && !entry.row) entriesByRow.set(key, Object.assign(entry, { row, list }))
  return entry.uid
}

function heldBy(entry) {
  const element = entry.element.deref()
  return element?.isConnected && (!entry.row || entry.row === rowOf(element, entry.list)) ? element : null
}

function elementOf(uid) {
  const entry = entriesByUid.get(uid)
  if (entry?.row && !heldBy(entry)) snapshot({ firstUid: null })
  return entry ? heldBy(entry) : null
}

function rowOf(element, list) {
  let row = null
  for (const around of selfAndAncestors(element)) {
    if (around === list || around.getBoundingClientRect().height > list.clientHeight / 2) break
    if (isRepeated(around)) row = around
    if (matches(around, 'tr, li, [role=row]')) return tidy(textOfLabel(around))
  }
  return row ? tidy(textOfLabel(row)) : ''
}
