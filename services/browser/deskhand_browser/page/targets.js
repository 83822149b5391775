// Finds an element again in a page that was loaded anew, where its uid means nothing.

/** What it is called, and the words that tell it from others of that name. */
function targetOf(element) {
  const { label } = entriesByElement.get(element)
  const rivals = namesakes(label)
  const others = new Set(rivals.filter((it) => it !== element).flatMap((it) => wordsAround(it, rivals)))
  const words = rivals.length > 1 ? wordsAround(element, rivals).filter((word) => !others.has(word)) : []
  return { label, words: words.slice(0, 50), place: rivals.indexOf(element), count: rivals.length }
}

/** The uid, or null if no element fits, or more than one does. It needs a fresh snapshot. */
function uidOfTarget({ label, words, place, count }) {
  const rivals = namesakes(label)
  let found = rivals.length === count ? rivals[place] : null
  if (words.length) {
    const scores = rivals.map((it) => wordsAround(it, rivals).filter((word) => words.includes(word)).length)
    const best = Math.max(...scores)
    const isClear = best * 2 > words.length && scores.indexOf(best) === scores.lastIndexOf(best)
    found = isClear ? rivals[scores.indexOf(best)] : null
  }
  return found ? entriesByElement.get(found).uid : null
}

function namesakes(label) {
  const elements = [...entriesByUid.values()].filter((entry) => entry.label === label).map(heldBy).filter(Boolean)
  return elements.sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_PRECEDING ? 1 : -1))
}

/** Those of the element's row: the largest thing around it that holds none of its rivals. */
function wordsAround(element, rivals) {
  // In a sorted list, whatever holds two holds two neighbours.
  const place = rivals.indexOf(element)
  const neighbours = [rivals[place - 1], rivals[place + 1]].filter(Boolean)
  const shared = new Set(neighbours.flatMap((it) => [...selfAndAncestors(it)]))
  const row = [...selfAndAncestors(element)].filter((it) => !shared.has(it)).at(-1) ?? element
  return [...new Set(tidy(row.innerText).split(/[^\p{L}\p{N}]+/u))].filter(Boolean)
}
