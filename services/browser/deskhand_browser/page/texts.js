// What a row or an item's page says, without its controls. A line is {label, text}, and reads "label:<tab>text".

const NO_PART_OF_THE_TEXT =
  'button, [role=button], script, style, template, svg, [aria-hidden=true], a[href="#"], a[href^="javascript:"], ' +
  'input:is([type=hidden], [type=password], [type=submit], [type=button], [type=reset], [type=file])'
const LABEL_FIRST = /^([^:：\d]{1,24})[:：]\s*(.+)$/

/** With `hasFields`, what its fields hold is read too. */
function linesIn(box, hasFields = false, leftOut = new Set()) {
  const lines = []
  let [parts, label, isATitle] = [[], '', false]
  const endLine = () => {
    const text = tidy(parts.join(' '))
    if (text) lines.push({ label, text, isATitle })
    ;[parts, label, isATitle] = [[], text ? '' : label, false]
  }
  const read = (node) => {
    if (node.nodeType === 3) return void parts.push(node.data)
    if (node.nodeType !== 1 || leftOut.has(node) || (node !== box && isUnread(node))) return
    if (isField(node) && !node.isContentEditable) return void (hasFields && (endLine(), lines.push(...lineOfField(node))))
    if (isALabel(node)) return void (endLine(), (label = tidy(node.innerText).replace(/\s*[:：]$/, '')))
    const isBlock = node.localName === 'br' || !/^(inline|contents)/.test(getComputedStyle(node).display)
    if (isBlock) endLine()
    if (node.parentElement === box && matches(node, CELLS)) label = headerOf(node)
    isATitle ||= matches(node, 'a, h1, h2, h3, h4, h5')
    if (node.localName === 'img') parts.push(node.alt)
    for (const child of childrenOf(node)) read(child)
    if (isBlock) endLine()
    if (matches(node, 'td, dd')) label = ''
  }
  read(box)
  endLine()
  return lines
}

/** Also what is only for screen readers, or waits outside the page for the mouse. */
function isUnread(element) {
  if (matches(element, `${NO_PART_OF_THE_TEXT}, ${AROUND_THE_CONTENT}`) || (element.localName === 'label' && element.control)) return true
  if (element.localName === 'br' || getComputedStyle(element).display === 'contents') return false
  const { width, height, right } = element.getBoundingClientRect()
  return !element.checkVisibility({ visibilityProperty: true }) || right + scrollX < 0 || (width === 1 && height === 1)
}

function isALabel(element) {
  const isBeforeItsValue = matches(element, 'dt') || (matches(element, 'th:has(+ td)') && !element.querySelector('a, input') && !headerOf(element))
  return isBeforeItsValue || (!element.childElementCount && !!element.nextSibling && /^[^:：\d]{1,24}[:：]$/.test(tidy(element.textContent)))
}

function headerOf(cell) {
  const table = cell.closest('table')
  const first = table?.tHead?.rows[table.tHead.rows.length - 1] ?? table?.rows[0]
  const header = first && first !== cell.parentElement && first.cells.length === cell.parentElement.cells?.length && first.cells[cell.cellIndex]
  return header?.localName === 'th' ? tidy(header.innerText).slice(0, 40) : ''
}

function lineOfField(field) {
  const { label, value } = changeOf(field)
  return value && !(field.type === 'radio' && !field.checked) ? [{ label, text: value }] : []
}

/** Cards that all start a line with the same word and a colon have a label there, as a table has its header. */
function withSharedLabels(rows) {
  const labelOfLine = (line) => !line.label && !line.isATitle && line.text.match(LABEL_FIRST)?.[1]
  const shared = (rows[1] ?? []).map(labelOfLine).filter((label) => label && rows.every((lines) => lines.some((it) => labelOfLine(it) === label)))
  const split = (line) => (shared.includes(labelOfLine(line)) ? { label: labelOfLine(line), text: line.text.match(LABEL_FIRST)[2] } : line)
  return rows.map((lines) => lines.map(split))
}

const asText = (lines) => lines.map(({ label, text }) => (label ? `${label}:\t${text}` : text)).join('\n')

function textOfThePage(leftOut) {
  const main = [...document.querySelectorAll('main, [role=main]')].find((it) => it.checkVisibility())
  return document.body ? asText(linesIn(main ?? document.body, true, leftOut)) : ''
}
