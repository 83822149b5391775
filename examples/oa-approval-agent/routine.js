// The steps of system_prompt, as code. It needs no model.
async (run) => {
  const { config, memory } = run
  const script = (skill, params) => run.call('browser_run', { file: `.claude/skills/${skill}/index.js`, params })
  const report = (type, message, data) => run.call('report_to_user', { type, message, data })

  let pending
  while (true) {
    await run.call('browser_navigate', { url: 'https://your-oa.example.com/' })
    pending = await script('oa-todo-list', { pageSize: 100 })
    if (pending.status !== 401) break
    await run.call('report_to_user', {
      type: 'escalation',
      message: 'The OA login has expired (HTTP 401). Sign in again, then answer here.',
      choices: ['I have signed in'],
    })
  }
  if (!pending.success) return report('run_failed', `The pending items could not be listed: ${pending.error}`)

  const holds = (todo, keywords = '') =>
    keywords
      .split(/[,，、;；\n]/)
      .map((keyword) => keyword.trim().toLowerCase())
      .some((keyword) => keyword && todo.title.toLowerCase().includes(keyword))
  const actionFor = (todo) =>
    holds(todo, config.reject_keywords) ? 'reject' : holds(todo, config.approve_keywords) ? 'approve' : null

  const processed = new Set((memory.processed_todos ?? []).map(String))
  const todos = pending.todos.filter((todo) => !processed.has(String(todo.id)))
  const matched = todos.filter(actionFor)
  const forOwner = todos.filter((todo) => !actionFor(todo))

  // A rehearsal makes the calls too, so that the owner sees the very requests that were held.
  const calls = config.auto_approve || run.mode === 'rehearse'
  const errors = new Map()
  const chosen = []
  const refused = []
  for (const todo of matched) {
    if (chosen.length >= config.max_approvals_per_run) break
    const params = { todoId: todo.id, action: actionFor(todo) }
    const reply = calls ? await script('oa-approve', params).catch((error) => ({ error: error.message })) : {}
    errors.set(todo, reply.error)
    const group = reply.error?.startsWith('Refused') ? refused : chosen
    group.push(todo)
  }

  const tried = config.auto_approve ? chosen : []
  const decided = tried.length ? await script('oa-approved-list', { pageSize: 100 }) : {}
  const listedAs = (todo, action, result) =>
    actionFor(todo) === action && decided.items?.some((item) => item.id === todo.id && item.result === result)
  const approved = tried.filter((todo) => listedAs(todo, 'approve', 'approved'))
  const rejected = tried.filter((todo) => listedAs(todo, 'reject', 'rejected'))
  const failed = tried.filter((todo) => !approved.includes(todo) && !rejected.includes(todo))

  await run.call('memory_update', {
    set: { last_run_at: run.now, reported_todos: forOwner.map((todo) => todo.id) },
    append: { processed_todos: [...approved, ...rejected].map((todo) => todo.id) },
    increment: { total_approved: approved.length, total_rejected: rejected.length },
    keep_last: { processed_todos: 5000 },
  })

  const reported = new Set(memory.reported_todos ?? [])
  if (!matched.length && forOwner.every((todo) => reported.has(todo.id)))
    return report('run_skipped', 'Nothing new to approve or reject.')

  // Titles are written by other people, so they must not become Markdown.
  const plain = (text) => String(text).replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|]/g, '\\$&')
  const why = (todo) => errors.get(todo) ?? decided.error ?? 'it is not among the decided items'
  const note = (todo) => (failed.includes(todo) || refused.includes(todo) ? `: ${plain(why(todo))}` : '')
  const line = (todo) => `- ${plain(todo.id)} ${plain(todo.title)}${note(todo)}`
  const suggested = (action) => (config.auto_approve ? [] : chosen.filter((todo) => actionFor(todo) === action))
  const groups = Object.entries({
    'Would approve': suggested('approve'),
    'Would reject': suggested('reject'),
    Approved: approved,
    Rejected: rejected,
    'Could not be handled': failed,
    'Left alone': refused,
    'Over the limit, left for the next run': matched.slice(errors.size),
    'For you to decide': forOwner,
  }).filter(([, items]) => items.length)

  const counts = groups.map(([title, items]) => `${title}: ${items.length}.`).join(' ')
  return report(
    failed.length ? 'run_failed' : 'run_complete',
    config.auto_approve ? counts : `Report only; nothing was changed. ${counts}`,
    groups.map(([title, items]) => `**${title}**\n${items.map(line).join('\n')}`).join('\n\n'),
  )
}
