// What a person is about to do in the live view, and what they have typed since their last step.

const typedInto = new Set()
addEventListener('input', (event) => event.isTrusted && typedInto.add(event.composedPath()[0]), true)

function valueOfField(field) {
  if (field.localName === 'select') return field.multiple ? [...field.selectedOptions].map((it) => tidy(it.label)) : tidy(field.selectedOptions[0]?.label)
  if (matches(field, TOGGLES)) return field.checked ?? field.ariaChecked === 'true'
  return field.type === 'password' ? '' : heldText(field)
}

/** `next` is about the element in this state, `hover` or `focus`. `key` or `option` is about to be used on it, if given. */
function stepsOfPerson(state, key, option) {
  snapshot({ firstUid: 1 })
  const fill = (field, value) => ({ ...describeControlAt(field), do: 'fill', value })
  const typed = [...typedInto].filter((it) => it.isConnected && isField(it)).map((field) => fill(field, valueOfField(field)))
  typedInto.clear()
  const pointedAt = state && [...document.querySelectorAll(`:is(:${state})`)].at(-1)
  const field = pointedAt && (pointedAt.closest('label')?.control ?? (isField(pointedAt) ? pointedAt : null))
  const steps = { typed: typed.filter((it) => it.target), next: null }
  if (!pointedAt) return steps
  if (field && option !== null) steps.next = fill(field, option)
  else if (field && matches(field, TOGGLES) && key !== 'Enter') steps.next = fill(field, field.type === 'radio' || !valueOfField(field))
  else if (field && key) steps.next = field.localName === 'input' && key !== 'Space' ? { do: 'press_key', value: key } : null
  // A click in a field only gives it the keyboard, unless it opens a list.
  else if (!field || matches(field, 'input:is([readonly], [role=combobox])'))
    steps.next = key?.startsWith('Arrow') ? null : { ...describeControlAt(pointedAt), do: 'click' }
  if (!steps.next?.target && steps.next?.do !== 'press_key') steps.next = null
  return steps
}
