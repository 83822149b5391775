// Redraws a real system's pages as a new release might. It is given the names of the changes to make.
(changes) => addEventListener('DOMContentLoaded', () => {
  const all = (selector) => [...document.querySelectorAll(selector)]
  const LISTS = '#result_list, table.tickets, table.comments'
  const style = (rules) => document.head.append(Object.assign(document.createElement('style'), { textContent: rules }))

  if (changes.includes('moved columns'))
    for (const row of all(`:is(${LISTS}) tr, #issue-list .flex-item-main`)) row.append(...[...row.children].reverse())

  if (changes.includes('cards')) {
    for (const part of all(`:is(${LISTS}) :is(thead, tfoot)`)) part.remove()
    for (const old of all(`${LISTS}, :is(${LISTS}) :is(tbody, tr, td, th)`).reverse()) {
      const box = document.createElement('div')
      for (const { name, value } of old.attributes) box.setAttribute(name, value)
      box.toggleAttribute('card', old.localName === 'tr')
      box.append(...old.childNodes)
      old.replaceWith(box)
    }
    style('[card] { border: 1px solid; margin: 8px; padding: 8px } [card]:hover .row-actions { position: static }')
  }

  if (changes.includes('banner')) {
    const innerHTML = '<h2>We have a new look</h2><p>Maintenance is on Sunday. <a href="/news/7">Read more</a> <button>Close</button>'
    const content = document.querySelector('#wpbody-content, #content, [role=main]') ?? document.body
    content.prepend(Object.assign(document.createElement('div'), { innerHTML }))
  }

  if (changes.includes('renamed button')) {
    for (const old of all('#status-button, [name=submit], .spam a, [name=_save]')) {
      const { name, value, href } = old
      old.replaceWith(Object.assign(document.createElement(href ? 'a' : 'button'), { name, value, href, textContent: 'Finish' }))
    }
  }

  // Once the system's own scripts have started. The style sheets get the new names too, so the look stays.
  if (changes.includes('renamed classes')) addEventListener('load', () => {
    const isForScripts = (name) => /^(vim-|aria-button-if-js$|delete$|spam$|comment$|form-fetch|collapsed$|foldable$)/.test(name)
    const renamed = (name) => (isForScripts(name) ? name : `x-${name}`)
    const rewrite = (rules) => {
      for (const rule of rules) {
        if (rule.selectorText) rule.selectorText = rule.selectorText.replace(/\.([A-Za-z_][\w-]*)/g, (all, name) => `:is(${all}, .${renamed(name)})`)
        rewrite(rule.cssRules ?? rule.styleSheet?.cssRules ?? [])
      }
    }
    for (const sheet of document.styleSheets) rewrite(sheet.cssRules)
    for (const it of all('body [class]')) it.setAttribute('class', [...it.classList].map(renamed).join(' '))
  })
})
