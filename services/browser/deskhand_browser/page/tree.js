// The page as it is drawn: through shadow trees and slots.

const tidy = (text) => (text ?? '').replace(/[\u200b\ufeff\ue000-\uf8ff]/g, '').replace(/\s+/g, ' ').trim()
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element)
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host ?? null

function childrenOf(element) {
  const assigned = element.localName === 'slot' ? element.assignedNodes() : []
  return assigned.length ? assigned : (shadowOf(element) ?? element).childNodes
}

function* selfAndAncestors(node) {
  for (; node; node = parentOf(node)) yield node
}

function* selfAndDescendants(element) {
  yield element
  for (const child of childrenOf(element)) if (child.nodeType === 1) yield* selfAndDescendants(child)
}

function firstOf(elements, test) {
  for (const element of elements) if (test(element)) return element
  return null
}

function hasBox(element, smallest = 1) {
  const { width, height } = element.getBoundingClientRect()
  return width >= smallest && height >= smallest
}

const isFloating = (element) => /fixed|absolute/.test(getComputedStyle(element).position)
const isWithin = (node, element) => !!firstOf(selfAndAncestors(node), (it) => it === element)

/** A selector that a page wrote may be none at all. */
function matches(element, selector) {
  try {
    return element.matches(selector)
  } catch {
    return false
  }
}

const isEditor = (element) =>
  element.isContentEditable && (element.localName === 'body' || !parentOf(element)?.isContentEditable) &&
  element.localName !== 'html'
