// Reads the items that a page holds now, and finds the way to the rest.

const SAYS_IT_IS_EMPTY = new RegExp(
  '^(no|there (are|is) no|you have no) (?!access|permission|longer|connection)|^nothing\\b|^none\\.?$|\\bis empty|^empty\\.?$|' +
    '^0 (?!of |closed|open|selected)\\p{L}|all (caught up|done|clear)|暂无|没有(?!权)|无(数据|记录|待办)',
  'iu',
)
const NEXT_PAGE = /^[^\p{L}\p{N}]*(next( page)?|older( \w+)?|(load|show|see|view) more( \w+)?|(点击|[转跳]到)?(下一?页|(加载|查看)更多(内容|数据|记录)?)|weiter|suivant)[^\p{L}\p{N}]*$/iu
const FIRST_PAGE = /^[^\p{L}\p{N}]*(1|first( page)?|首页|第\s?[一1]\s?页)[^\p{L}\p{N}]*$/iu
const ARROWS = ['›', '>', '→', '»']

/** `rows` is null if no list was found, and nothing shows that it is empty. `offering` needs a fresh snapshot. */
function readItems({ sources, under, offering, withTheRest }) {
  const list = listOfPage(sources)
  const headings = under ? headingsOfLists() : []
  const section = headings.find((it) => withoutCount(it) === under)
  const isUnderIt = ({ row }) => headings.findLast((it) => it.compareDocumentPosition(row) === Node.DOCUMENT_POSITION_FOLLOWING) === section
  const rows = (list?.rows ?? []).filter((it) => !under || (section && isUnderIt(it)))
  const isOnlyALink = rows.length === 1 && !matches(rows[0].row, MARKED_ROWS) && !rows[0].row.querySelector('button') && saysItIsEmpty(rows[0].row)
  if (rows.length && !under && !isOnlyALink && comesAfterAnEmptyList(rows[0].row)) return { rows: null }
  if (!rows.length || isOnlyALink) return { rows: isOnlyALink || (under ? isEmptySection(section, headings) : isEmptyList()) ? [] : null }
  const texts = withSharedLabels(rows.map(({ row }) => linesIn(row)))
  const controls = offering.length ? controlsNow() : []
  const rowsWithA = (test) => new Set(controls.filter((it) => offering.some((target) => test(it, target))).flatMap((it) => [...selfAndAncestors(it.element)]))
  const [offers, mayOffer] = [rowsWithA((it, target) => rankOfName(it, target) > 0), rowsWithA((it, { role, name }) => it.role === role || (!!name && rankOfName(it, { name }) > 1))]
  const describe = ({ row, id }, place) => ({
    id,
    text: asText(texts[place]),
    links: linksIn(row, id),
    offers: offers.has(row),
    may_offer: mayOffer.has(row),
  })
  return { source: list.source, rows: rows.map(describe), page: withTheRest ? textBeside(rows, texts) : '' }
}

/** What an item's page may show too, and is not about that item: all around the list, and the rows' titles. */
function textBeside(rows, texts) {
  const titles = texts.flatMap((lines) => lines.filter((it) => it.isATitle).sort((a, b) => b.text.length - a.text.length).slice(0, 1))
  return `${textOfThePage(new Set(rows.map(({ row }) => row)))}\n${asText(titles)}`
}

/** The page's title, words that say it has nothing, and then these rows under a heading of their own. */
function comesAfterAnEmptyList(row) {
  const elements = [...elementsIn(document.body, BESIDE_THE_LIST)]
  const [title, next] = elements.slice(0, Math.max(elements.indexOf(row), 0)).filter((it) => matches(it, 'h1, h2, h3, h4')).slice(-2)
  return !!next && matches(title, 'h1') && saysItIsEmpty(null, elements.slice(elements.indexOf(title), elements.indexOf(next)))
}

/** Those that name the item come first, and then those that say the most. */
function linksIn(row, id) {
  const links = [...selfAndDescendants(row)].filter((it) => matches(it, 'a[href]:not([href="#"])') && it.href.startsWith?.('http'))
  const namesIt = (link) => [...idsInAddress(link.href, '')].some(([, it]) => it === id)
  return links.sort((a, b) => namesIt(b) - namesIt(a) || b.textContent.length - a.textContent.length).slice(0, 10).map((it) => it.href)
}

function saysItIsEmpty(but, elements = [...elementsIn(document.body, BESIDE_THE_LIST.replace('[role=alert], [role=status], ', ''))]) {
  const ownWords = (it) => tidy([...it.childNodes].filter((node) => node.nodeType === 3).map((node) => node.data).join(' '))
  const says = (it) => ownWords(it).length < 150 && SAYS_IT_IS_EMPTY.test(ownWords(it)) && hasBox(it, 2)
  return elements.some((it) => !but?.contains(it) && !it.closest('a, button, label') && says(it))
}

const isAnEmptyTable = (it) => matches(it, 'table, [role=grid], [role=table]') && it.checkVisibility() && !it.querySelector('td, [role=cell], [role=gridcell]')

/** It takes a sign that the list is empty, and no other list that the work could have moved to. */
function isEmptyList() {
  if (!document.body || document.querySelector('[aria-busy=true]') || /^\W*(loading|加载中)\W*$/im.test(document.body.innerText)) return false
  const other = likeliestList(false)?.rows.map(({ row }) => row) ?? []
  const isWordy = (row) => linesIn(row).length > 1 && !row.querySelector('select, textarea, [type=text], [type=search]')
  if (other.filter(isWordy).length > 1 || plainRows().filter((it) => isWordy(it) && !saysItIsEmpty(null, [...selfAndDescendants(it)])).length > 1) return false
  const elements = [...elementsIn(document.body, BESIDE_THE_LIST)]
  const isAnEmptyBox = (it) => matches(it, 'ul, ol, div, section, main') && !it.childElementCount && !tidy(it.textContent) && it.checkVisibility()
  const showsLittle = textOfThePage().length < 300 && !elements.some((it) => matches(it, 'canvas, iframe, embed, img') && hasBox(it, 100))
  if (elements.some((it) => matches(it, 'a, button') && [ONLY_SIGNS_IN, BY_ANOTHER_SERVICE].some((words) => words.test(tidy(it.innerText))) && hasBox(it, 2))) return false
  const hasATitle = elements.some((it) => matches(it, 'h1, h2, h3') && tidy(it.innerText))
  return saysItIsEmpty() || elements.some(isAnEmptyTable) || (showsLittle && hasATitle && elements.some(isAnEmptyBox))
}

function isEmptySection(heading, headings) {
  const elements = [...elementsIn(document.body, AROUND_THE_CONTENT)]
  const end = elements.indexOf(headings[headings.indexOf(heading) + 1])
  const own = elements.slice(elements.indexOf(heading) + 1, end < 0 ? undefined : end)
  return !!heading && (saysItIsEmpty(null, own) || own.some(isAnEmptyTable) || !own.some((it) => tidy(it.innerText) && !it.contains(elements[end])))
}

/** The control that brings up the page after this one, which is the `number`th that was read. */
function nextPageControl(sources, number) {
  const rows = new Set(listOfPage(sources)?.rows.map(({ row }) => row))
  const isOff = (it) => isDisabled(it) || [it, it.parentElement].some((box) => /disabled/i.test(box?.getAttribute('class')))
  const isPressable = (it) => matches(it, 'a[href], button, [role=button], input:is([type=button], [type=submit])') || (tidy(it.textContent).length < 20 && listensTo(it, CLICKS))
  const controls = [...elementsIn(document.body, 'dialog')].filter(
    (it) => isPressable(it) && it.checkVisibility() && !firstOf(selfAndAncestors(it), (box) => rows.has(box)),
  )
  const names = (it) => [tidy(it.innerText), labelOf(it), attributeOf(it, TOOLTIPS)]
  const isAmongNumbers = (it) => [it.parentElement, it.parentElement.parentElement].some((box) => new RegExp(`(^|\\D)${number}\\W+${number + 1}(\\D|$)`).test(box?.innerText))
  const kinds = [
    (it) => matches(it, '[rel~=next]') || names(it).some((name) => NEXT_PAGE.test(name)) || matches(it, '.btn-next, .next-page'),
    (it) => tidy(it.innerText) === `${number + 1}` && isAmongNumbers(it),
    ...ARROWS.map((arrow) => (it) => tidy(it.innerText) === arrow && !/last|末/i.test(names(it).join())),
  ]
  const found = kinds.map((kind) => controls.find(kind)).find(Boolean)
  return found && !isOff(found) ? found : null
}

/** The address that a control leads to, unless a script decides what it does. */
function addressBehind(control) {
  const isPlain = matches(control, 'a[href]:not([href^="#"], [onclick])') && control.href.startsWith('http') && control.href !== location.href
  return isPlain && !listensTo(control, CLICKS) && window === top ? control.href : null
}

/** A list that is at a later page links to its first. */
function addressOfTheFirstPage() {
  const isToIt = (it) => [tidy(it.innerText), labelOf(it), attributeOf(it, TOOLTIPS)].some((name) => FIRST_PAGE.test(name))
  const links = [...document.links].filter((it) => it.pathname === location.pathname && !it.closest('tr') && it.checkVisibility())
  return links.find(isToIt)?.href ?? null
}

/** The box to scroll, if the list may have more than it shows. */
function scrollerOfList(sources) {
  const row = listOfPage(sources)?.rows[0]?.row
  const scroller = row && scrollerFor(row, 'down')
  return scroller && /below/.test(whereMoreIs(scroller)) ? scroller : null
}

function rowWithId(sources, id) {
  return listOfPage(sources)?.rows.find((it) => it.id === id)?.row ?? null
}
