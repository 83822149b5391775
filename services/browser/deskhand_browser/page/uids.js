// An element keeps its uid for as long as it is on the page, and no uid is ever given to another thing.

const uidsByElement = new WeakMap()
const uidsByRow = new Map()
const elementsByUid = new Map()
let nextUid = 1

/**
 * A list that draws only the rows in view makes them anew as it scrolls, or uses one element for row after row.
 * There a uid goes with `row`, which is what the row says, so that it never leads to another item.
 */
function uidOf(element, row) {
  const known = row ? uidsByRow : uidsByElement
  if (!known.has(row ?? element)) known.set(row ?? element, nextUid++)
  const uid = known.get(row ?? element)
  elementsByUid.set(uid, { element: new WeakRef(element), row })
  return uid
}

function elementOf(uid) {
  if (elementsByUid.get(uid)?.row) {
    elementsByUid.get(uid).element = null
    snapshot({ firstUid: null })
  }
  const element = elementsByUid.get(uid)?.element?.deref()
  return element?.isConnected ? element : null
}

function rowOf(element, scroller) {
  let row = element
  for (const around of selfAndAncestors(element)) {
    if (around === scroller || around.getBoundingClientRect().height > scroller.clientHeight / 2) break
    row = around
    if (isRepeated(around) && matches(around, 'tr, li, [role=row]')) break
  }
  return tidy(textOfLabel(row))
}
