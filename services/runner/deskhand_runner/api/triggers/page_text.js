// The text of a watched page, once it has stopped changing.
async ({ selector }) => {
  const status = performance.getEntriesByType('navigation')[0]?.responseStatus
  if (status >= 400) return { problem: `The page answered HTTP ${status}.` }
  const read = () => {
    const found = [...document.querySelectorAll(selector ?? 'body')]
    return found.length ? found.map((element) => (element.innerText ?? element.textContent).trim()).join('\n') : null
  }
  let text = read()
  for (let waited = 0; waited < 10_000; waited += 500) {
    await new Promise((resolve) => setTimeout(resolve, 500))
    const before = text
    text = read()
    if (text && text === before) break
  }
  return text === null ? { problem: `Nothing on the page matches ${selector}.` } : { text: text.slice(0, 200_000) }
}
