// Line numbers beside the source, Ctrl+S, and a jump to the line of an error.

const source = document.getElementById('source')
const gutter = document.getElementById('gutter')

function numberLines() {
  gutter.textContent = source.value.split('\n').map((_, index) => index + 1).join('\n')
  gutter.scrollTop = source.scrollTop
}

function selectLine(number) {
  const lines = source.value.split('\n')
  const start = lines.slice(0, number - 1).reduce((length, line) => length + line.length + 1, 0)
  source.focus({ preventScroll: true })
  source.setSelectionRange(start, start + (lines[number - 1]?.length ?? 0))
  source.scrollTop = (number - 5) * parseFloat(getComputedStyle(source).lineHeight)
}

if (source) {
  numberLines()
  source.addEventListener('input', numberLines)
  source.addEventListener('scroll', () => (gutter.scrollTop = source.scrollTop))
  source.addEventListener('keydown', (event) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey)) return
    event.preventDefault()
    source.form.requestSubmit()
  })
  source.form.addEventListener('htmx:afterSwap', ({ target }) => {
    const isHere = ({ dataset }) => dataset.line && dataset.file === source.form.elements.file.value
    const error = [...target.querySelectorAll('[data-line]')].find(isHere)
    if (error) selectLine(Number(error.dataset.line))
  })
}
