// What every page does: sends its forms, says what came of them, and keeps itself up to date.

import { holdsTyping, keepUpToDate, refresh } from './updates.js'

const notices = document.getElementById('notices')
const words = document.body.dataset
let toastTimer

function toast(text) {
  const shown = Object.assign(document.createElement('p'), { className: 'toast', textContent: text })
  notices.replaceChildren(shown)
  clearTimeout(toastTimer)
  toastTimer = setTimeout(() => shown.remove(), 5000)
}

// A form counts its edits, so that what is typed while it is being sent is not taken for saved.
document.addEventListener('input', ({ target }) => {
  const form = target.closest('form')
  if (form?.method === 'post') form.dataset.edits = Number(form.dataset.edits ?? 0) + 1
  target.removeAttribute('aria-invalid')
})

document.addEventListener('htmx:beforeRequest', ({ target }) => {
  if (target.matches('button')) for (const error of target.form?.querySelectorAll('.outcome > .bad') ?? []) error.remove()
  if (!target.matches('form')) return
  target.sentEdits = target.dataset.edits
  notices.replaceChildren()
  for (const field of target.querySelectorAll('[aria-invalid]')) field.removeAttribute('aria-invalid')
})

function markSaved(form, fields = {}) {
  if (form.sentEdits === form.dataset.edits) delete form.dataset.edits
  for (const [name, value] of Object.entries(fields)) form.elements.namedItem(name).value = value
}

document.addEventListener('done', ({ target, detail }) => {
  const form = target.closest('form')
  if (form !== target) form.sentEdits = form.dataset.edits
  markSaved(form, detail.fields)
  if (detail.leaves) return sessionStorage.setItem('toast', detail.message)
  form.afterSaving?.()
  // After the empty reply has been swapped in.
  if (detail.message) setTimeout(() => toast(detail.message))
  refresh()
})

document.addEventListener('htmx:afterRequest', ({ target, detail }) => {
  target.afterSaving = null
  if (detail.xhr.status !== 200) return
  if (target.matches('[data-saves]')) markSaved(target)
  // The list above a new token grows, and would push it out of sight.
  if (target.matches('[data-refreshes]')) refresh().then(() => target.querySelector('.copyable')?.scrollIntoView({ block: 'center' }))
})

// Run now runs what the page shows: it saves an edited form first, and takes a typed brief along.
document.addEventListener('htmx:confirm', (event) => {
  const edited = event.target.matches('[data-runs]') && document.querySelector('form[data-edits]:is([data-brief], :has(.unsaved))')
  if (!edited) return
  event.preventDefault()
  if (!edited.matches('[data-brief]')) edited.afterSaving = () => event.target.requestSubmit()
  edited.requestSubmit()
})

// The first click may have put another button in its place.
document.addEventListener('click', (event) => event.detail > 1 && event.target.closest('form[hx-post] button') && event.preventDefault(), true)

// What a page shows twice stays the same in both places.
document.addEventListener('input', ({ target }) => {
  const { form, name } = target
  for (const copy of form?.querySelectorAll(`[data-shows="${CSS.escape(name)}"]`) ?? []) copy.textContent = target.value
  const actsWhen = form?.querySelector('[data-acts-when] input[type=checkbox]')
  if (actsWhen && name === 'mode') actsWhen.checked = target.value === 'act'
  if (target === actsWhen) form.elements.mode.value = target.checked ? 'act' : 'rehearse'
})

const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone
function offerOwnZone() {
  for (const offer of document.querySelectorAll('[data-own-zone]')) {
    offer.textContent = offer.dataset.ownZone.replace('{zone}', ownZone)
    offer.hidden = offer.form.elements.timezone.value === ownZone
  }
}
document.addEventListener('input', offerOwnZone)
document.addEventListener('htmx:afterSwap', offerOwnZone)
document.addEventListener('click', ({ target }) => {
  if (!target.matches('[data-own-zone]')) return
  const zones = target.form.elements.timezone
  if (![...zones.options].some(({ value }) => value === ownZone)) zones.add(new Option(ownZone))
  zones.value = ownZone
  zones.dispatchEvent(new Event('input', { bubbles: true }))
})

document.addEventListener('htmx:sendError', () => toast(words.offline))

// The API names a field by its key, and the owner knows it by its label.
document.addEventListener('htmx:afterSwap', ({ target, detail }) => {
  const form = target.closest('form')
  for (const named of form ? target.querySelectorAll('[data-field]') : []) {
    const key = named.dataset.field
    const field = [key, `config.${key}`].map((name) => form.querySelector(`[name="${CSS.escape(name)}"]`)).find(Boolean)
    field?.setAttribute('aria-invalid', 'true')
    named.textContent = `${field?.closest('.field')?.firstElementChild.textContent ?? named.textContent}:`
  }
  if (detail.requestConfig.verb === 'post' && form) target.scrollIntoView({ block: 'nearest' })
})

document.addEventListener('click', ({ target }) => {
  if (notices.contains(target)) notices.replaceChildren()
  for (const menu of document.querySelectorAll('.menu[open]')) menu.open = menu.contains(target)
  if (target.matches('[data-copy]')) {
    // The newer clipboard API is missing on a plain HTTP address.
    target.previousElementSibling.select()
    if (document.execCommand('copy')) toast(words.copied)
  }
})

const removeIfMissing = (picture) => picture.complete && !picture.naturalWidth && (picture.parentElement.hidden = true)
document.addEventListener('error', ({ target }) => target.matches?.('.picture img') && removeIfMissing(target), true)
document.querySelectorAll('.question .picture img').forEach(removeIfMissing)

// The last vendor's address must not be sent the next vendor's key.
document.addEventListener('change', ({ target }) => {
  if (!target.matches('[data-vendors]')) return
  const [chosen] = target.selectedOptions
  const address = target.form.elements.base_url
  address.value = chosen.defaultSelected ? address.defaultValue : ''
  address.placeholder = chosen.dataset.url
  address.nextElementSibling.textContent = chosen.dataset.hint
})

// A step that loads the page again takes along what was chosen for a later one.
document.addEventListener('formdata', ({ target, formData }) => {
  const carried = target.dataset.carries && document.querySelector(`select[name="${target.dataset.carries}"]`)
  if (carried) formData.set(carried.name, carried.value)
})

document.addEventListener('keydown', ({ key }) => {
  const menu = key === 'Escape' && document.querySelector('.menu[open]')
  if (!menu) return
  menu.open = false
  menu.firstElementChild.focus()
})

addEventListener('beforeunload', (event) => {
  if (document.querySelector('form[data-edits] .unsaved') || holdsTyping(document)) event.preventDefault()
})

if (sessionStorage.getItem('toast')) toast(sessionStorage.getItem('toast'))
sessionStorage.removeItem('toast')
keepUpToDate()
