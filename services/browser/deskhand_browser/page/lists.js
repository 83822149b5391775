// Finds a page's list of items, whether it is drawn as a table or as cards. A list is {source, rows: [{row, id}]}.

const IN_A_COLUMN = 'text={item}'
const CELLS = 'td, th, [role=cell], [role=gridcell]'
const MARKED_ROWS = `${ROWS}, [role=listitem]`
const NAMES_AN_ID = /^(id|no\.?|nr\.?|#|number|key|ref\w*|.* (id|no\.?|number)|.*(编号|单号))$/i
const SIDE_LIST = /^\W*(recently (viewed|visited|opened|done|handled)|last (viewed|opened)|related\b|see also|bookmarks|favou?rites|最近(浏览|访问|查看|处理)|相关|我的收藏)/i
const TALLEST_CARD_PX = 500
const MOST_SOURCES = 40
const MOST_IN_A_ROW = 300
const NEIGHBOURS = 4

/** By the first of these sources that gives one or, with no sources, the one that the page is mostly about. */
function listOfPage(sources) {
  if (!document.body) return null
  if (!sources.length) return likeliestList(false) ?? listByColumn() ?? (saysItIsEmpty() ? null : (likeliestList(true) ?? listByColumn(true)))
  const ids = idsBySource(sources.some((it) => it.includes('{name}')))
  for (const source of sources) {
    const fits = wildcard(source, '[^/]*')
    const rows = rowsWith([...ids].flatMap(([it, found]) => (fits.test(it) ? found : [])))
    const list = source === IN_A_COLUMN ? listByColumn() : rows.length ? { source, rows } : null
    if (list) return list
  }
  return null
}

function likeliestList(withNames) {
  const lists = [...idsBySource(withNames)]
    .filter(([, found]) => found.some(({ id }) => id !== found[0].id) || (!withNames && found[0].element.closest('tr')))
    .map(([source, found]) => ({ source, rows: rowsWith(found) }))
    .filter(({ rows }) => rows.length > 1 || (rows.length && !withNames && matches(rows[0].row, 'tr')))
  const shown = ({ rows: [{ row, id }] }) => /^[A-Z]+-?\d+$/.test(id) || row.innerText.split(/[\s#]+/).includes(id)
  const [list] = lists
    .map((it) => ({ ...it, weight: weightOf(it.rows), showsItsIds: shown(it), worth: worthOfSource(it.source) }))
    .sort((a, b) => b.weight - a.weight || b.showsItsIds - a.showsItsIds || a.worth - b.worth || a.rows[0].id.length - b.rows[0].id.length)
  if (/^text=\p{L}/u.test(list?.source)) return listByColumn() ?? list // The id is T-12, and not 12.
  // A few numbered links must not win over a table whose ids are only in its cells.
  return list && list.weight * 2 >= weightOf(plainRows().map((row) => ({ row }))) ? list : null
}

const weightOf = (rows) => rows.reduce((sum, { row }) => sum + Math.min(row.innerText.length, 200), 0)
const saysSomething = (row) => row.checkVisibility() && /\p{L}/u.test(row.innerText ?? '')
const placeOf = (element) => [...selfAndAncestors(element)].map((it) => it.localName).join()
const areAlike = (one, other) =>
  one.localName === other.localName &&
  (matches(one, MARKED_ROWS) || (one.classList[0] ?? 0) === other.classList[0] || one.childElementCount === other.childElementCount)

/** The rows around these ids. A link to an item from elsewhere in the page is no row of the list. */
function rowsWith(found) {
  const firstIds = new Map()
  for (const { element, id } of found) for (const it of selfAndAncestors(element)) if (!firstIds.has(it)) firstIds.set(it, id)
  const byId = new Map()
  const rows = mainRun(boxesAround(found.filter(({ element }) => !isInASideList(element)), firstIds))
  for (const row of rows) if (!byId.has(firstIds.get(row))) byId.set(firstIds.get(row), row)
  return byId.size < rows.length * 0.8 ? [] : [...byId].map(([id, row]) => ({ row, id }))
}

/** Such a box links to items as the list does, and they are no work. */
function isInASideList(element) {
  const isItsTitle = (it) => it && (it.textContent?.length ?? 0) < 60 && SIDE_LIST.test(it.textContent) && !it.contains(element) && !it.querySelector('a')
  return [...selfAndAncestors(element)].some((box) => !matches(box, MARKED_ROWS) && isItsTitle(box.previousElementSibling) && !box.querySelector('h1'))
}

/** `sure` are marked as rows, or have a neighbour like them. `unsure` are cards that stand alone. */
function boxesAround(found, firstIds) {
  const hasANeighbour = (box) =>
    ['previousElementSibling', 'nextElementSibling'].some((side) => {
      let other = box[side]
      while (other && !firstIds.has(other)) other = other[side]
      return other && firstIds.get(other) !== firstIds.get(box) && areAlike(box, other)
    })
  const [sure, unsure] = [new Set(), new Set()]
  for (const { element } of found) {
    const around = [...selfAndAncestors(element)].filter((it) => !matches(it, `${CELLS}, tbody, table, body, html`))
    const repeated = around.filter(hasANeighbour)
    const marked = around.find((it) => matches(it, MARKED_ROWS) && !it.querySelector('h1') && !isOnlyAControl(it))
    const isABlock = (it) => getComputedStyle(it).display !== 'inline'
    const row = around.find((it) => it === marked || (repeated.includes(it) && isABlock(it))) ?? repeated[0]
    if (row) sure.add(row)
    else unsure.add(cardAround(element))
  }
  return { sure, unsure }
}

/** Of the boxes at one place in the page, those that say the most. */
function mainRun({ sure, unsure }) {
  const groups = Map.groupBy([...(sure.size ? sure : unsure)].filter(saysSomething), placeOf).values()
  const best = [...groups].map((rows) => rows.map((row) => ({ row }))).sort((a, b) => weightOf(b) - weightOf(a))[0] ?? []
  const isAmongThem = (it) => best.some(({ row }) => row.parentNode === it.parentNode && row.localName === it.localName)
  return [...best.map(({ row }) => row), ...(sure.size ? [...unsure].filter((it) => saysSomething(it) && isAmongThem(it)) : [])]
}

/** As an entry of a row's own menu is. */
function isOnlyAControl(box) {
  return !matches(box, 'tr') && box.childElementCount === 1 && !!box.parentElement.closest(MARKED_ROWS) && !titleOf(box, box.firstElementChild)
}

/** In a list of one, no neighbour shows where the card ends. Its list holds nothing else, though. */
function cardAround(element) {
  const isTooLarge = (it) => matches(it, 'body, main, [role=main]') || it.querySelector('h1') || it.offsetHeight > TALLEST_CARD_PX
  const around = [...selfAndAncestors(element)]
  const small = around.slice(0, Math.max(around.findIndex(isTooLarge), 1))
  const isAlone = (it) => it.parentElement?.childElementCount === 1 && it.childElementCount > 1
  return small.findLast(isAlone) ?? small.at(-1)
}

function isAPlainRow(box) {
  const isData = () => (matches(box, 'tr') ? box.querySelector('td') : isRepeated(box) || matches(box, MARKED_ROWS))
  return box.childElementCount > 1 && !!isData() && saysSomething(box)
}

/** The largest run of like things that each say several things. */
function plainRows() {
  const runs = [document.body, ...elementsIn(document.body, BESIDE_THE_LIST)].flatMap((box) => {
    return [...Map.groupBy([...box.children].filter(isAPlainRow), (it) => it.localName).values()]
  })
  const isAList = (rows) => !rows.some((it) => it.querySelector('h1, table')) && rows.filter((it) => it.childElementCount === rows[0].childElementCount).length * 2 > rows.length
  const lists = runs.filter((rows) => (rows.length > 1 || matches(rows[0], 'tr')) && isAList(rows))
  const worth = (rows) => weightOf(rows.map((row) => ({ row }))) * Math.min(rows.length, 4)
  return lists.sort((a, b) => worth(b) - worth(a))[0] ?? []
}

/** With `byAnyText`, a list with no ids at all goes by the first column that tells its rows apart. */
function listByColumn(byAnyText, rows = plainRows()) {
  const cells = withSharedLabels(rows.map((row) => linesIn(row)))
  const columns = (cells[0] ?? []).map(({ label }, place) => ({ label, ids: cells.map((lines) => lines[place]?.text ?? '') }))
  const distinct = columns.filter(({ ids }) => ids.every(Boolean) && new Set(ids).size === ids.length)
  const shaped = (shape) => distinct.filter(({ ids }) => ids.every((id) => shape.test(id)))
  const named = shaped(/^\S+$/).filter(({ label }) => NAMES_AN_ID.test(label))
  const fitting = [named, shaped(/^(?=.*\d)[A-Za-z][\w-]*$/), shaped(/^\d+$/).filter(({ label }) => !label)].find((it) => it.length)
  const column = fitting?.length === 1 ? fitting[0] : byAnyText && distinct[0]
  return column ? { source: IN_A_COLUMN, rows: rows.map((row, place) => ({ row, id: column.ids[place] })) } : null
}

/** The row that an element is in: its id by each source, its text, and which of the page's lists it is in. */
function describeRow(element) {
  const around = [...selfAndAncestors(element)].filter((it) => !matches(it, 'body, html'))
  if (!around.length || element.closest(BESIDE_THE_LIST)) return null
  const plain = around.find((it) => isAPlainRow(it) && (matches(it, 'tr') || isRepeated(it)) && linesIn(it).length > 1)
  const byIds = [...idsBySource(true, elementsNear(document.body, new Set(around)))].map(([source, found]) => ({ source, rows: rowsWith(found) }))
  const lists = [...byIds, plain && listByColumn(false, nearest([...plain.parentNode.children], plain).filter(isAPlainRow))].flatMap((list) => {
    const row = list?.rows.find((it) => around.includes(it.row))
    return row ? [{ ...list, ...row }] : []
  })
  const longest = Math.max(...lists.map(({ rows }) => rows.length))
  const telling = lists.filter(({ rows, source }) => rows.length * 2 > longest && (longest > 1 || !source.includes('{name}')))
  const best = telling.sort((a, b) => worthOfSource(a.source) - worthOfSource(b.source)).slice(0, MOST_SOURCES)
  if (!best.length) return null
  const ids = Object.fromEntries(best.map(({ source, id }) => [source, id]))
  return { ids, text: asText(linesIn(best[0].row)).slice(0, LONGEST_TITLE), under: headingOver(best[0].row), has_neighbours: longest > 1 }
}

const nearest = (all, one) => all.slice(Math.max(all.indexOf(one) - NEIGHBOURS, 0), all.indexOf(one) + NEIGHBOURS + 1)

/** Of a long list, only the rows beside the one in `around`. They show what differs from row to row, and quickly. */
function* elementsNear(box, around) {
  const children = [...childrenOf(box)].filter((it) => it.nodeType === 1)
  const own = children.find((it) => around.has(it))
  for (const child of children.length > 2 * NEIGHBOURS && own && !matches(own, CELLS) ? nearest(children, own) : children) {
    if (child === own) yield* [child, ...elementsNear(child, around)]
    else if (!matches(child, BESIDE_THE_LIST) && child.querySelectorAll('*').length < MOST_IN_A_ROW) yield* [child, ...elementsIn(child, BESIDE_THE_LIST)]
  }
}

/** Each list that has a row with this id. */
function listsWithId(id) {
  const ids = [...idsBySource(!/\d/.test(id))].filter(([, found]) => found.some((it) => it.id === id))
  const lists = [...ids.map(([source, found]) => ({ source, rows: rowsWith(found) })), listByColumn(true)]
  const own = lists.flatMap((list) => list?.rows.filter((it) => it.id === id).map(({ row }) => ({ ...list, row })) ?? [])
  return own.sort((a, b) => b.rows.length - a.rows.length || worthOfSource(a.source) - worthOfSource(b.source))
}

/** The row that has the item's id, and still says what it said. */
function rowOfItem({ id, text }) {
  const words = (it) => new Set(it.match(/\p{sc=Han}|[\p{L}\p{N}]+/gu))
  const wanted = words(text.replace(/^.*:\t/gm, ''))
  const share = (row) => (wanted.size ? wanted.intersection(words(asText(linesIn(row)))).size / wanted.size : 1)
  const rows = listsWithId(id).map(({ row }) => row).filter((row) => share(row) >= 0.5)
  return rows.sort((a, b) => share(b) - share(a))[0] ?? null
}

/** A card's own heading has a neighbour like it in the next card. */
function headingsOfLists() {
  const headings = [...elementsIn(document.body, `${BESIDE_THE_LIST}, ${MARKED_ROWS}`)].filter((it) => matches(it, 'h2, h3, h4, caption'))
  const isACards = (it) => it.querySelector('a') || (isRepeated(it.parentElement) && !it.parentElement.querySelector('table, ul, ol, div div'))
  return headings.filter((it) => hasBox(it, 2) && !isACards(it))
}

const withoutCount = (heading) => tidy(heading.innerText.replace(/[(（[][^)）\]]*\d[^)）\]]*[)）\]]|\d+/g, ''))

/** Where a page has several headings of one rank, as "Pending" and "Approved", the one that this row is under. */
function headingOver(row, headings = headingsOfLists()) {
  const own = headings.findLast((it) => it.compareDocumentPosition(row) === Node.DOCUMENT_POSITION_FOLLOWING)
  return own && headings.filter((it) => it.localName === own.localName).length > 1 ? withoutCount(own) : ''
}
