// The steps of system_prompt, as code. It needs no model.
async (run) => {
  const { config, memory } = run
  const script = (skill, params) => run.call('browser_run', { file: `.claude/skills/${skill}/index.js`, params })
  const report = (type, message, data, undecided) => run.call('report_to_user', { type, message, data, undecided })
  const say = (english, chinese) => (run.language?.startsWith('zh') ? chinese : english)
  const choices = { [say('Approve', '同意')]: 'approve', [say('Reject', '驳回')]: 'reject' }
  const ownersChoice = (todo) => choices[run.trigger.input?.decided?.[todo.id]]

  let pending
  while (true) {
    await run.call('browser_navigate', { url: 'https://your-oa.example.com/' })
    pending = await script('oa-todo-list', { pageSize: 100 })
    if (pending.status !== 401) break
    await run.call('report_to_user', {
      type: 'escalation',
      message: say('The OA login has expired (HTTP 401). Sign in again, then answer here.', 'OA 登录已过期。请重新登录，然后在这里回答。'),
      choices: [say('I have signed in', '我已登录')],
    })
  }
  if (!pending.success) return report('run_failed', say('The pending items could not be listed: ', '无法列出待办：') + pending.error)

  const holds = (todo, keywords = '') =>
    keywords
      .split(/[,，、;；\n]/)
      .map((keyword) => keyword.trim().toLowerCase())
      .some((keyword) => keyword && todo.title.toLowerCase().includes(keyword))
  const actionFor = (todo) =>
    ownersChoice(todo) ??
    (holds(todo, config.reject_keywords) ? 'reject' : holds(todo, config.approve_keywords) ? 'approve' : null)

  const processed = new Set((memory.processed_todos ?? []).map(String))
  const todos = pending.todos.filter((todo) => !processed.has(String(todo.id)))
  const matched = todos.filter(actionFor).sort((a, b) => !ownersChoice(a) - !ownersChoice(b))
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
  // The console gives these buttons. An item that the owner has decided, and that is not done yet, keeps them.
  const isDone = (todo) => approved.includes(todo) || rejected.includes(todo)
  const undecided = todos
    .filter((todo) => !actionFor(todo) || (ownersChoice(todo) && !isDone(todo)))
    .map((todo) => ({ id: todo.id, title: String(todo.title).slice(0, 200), choices: Object.keys(choices) }))
  if (!matched.length && forOwner.every((todo) => reported.has(todo.id)))
    return report('run_skipped', say('Nothing new to approve or reject.', '没有新的待办要处理。'), null, undecided)

  // Titles are written by other people, so they must not become Markdown.
  const plain = (text) => String(text).replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|]/g, '\\$&')
  const why = (todo) => errors.get(todo) ?? decided.error ?? say('it is not among the decided items', '它不在已办列表里')
  // Deskhand's own list of the writes says why one was refused.
  const note = (todo) => (failed.includes(todo) ? `: ${plain(why(todo))}` : '')
  const line = (todo) => `- ${plain(todo.id)} ${plain(todo.title)}${note(todo)}`
  const suggested = (action) => (config.auto_approve ? [] : chosen.filter((todo) => actionFor(todo) === action))
  const groups = Object.entries({
    [say('Would approve', '将会同意')]: suggested('approve'),
    [say('Would reject', '将会驳回')]: suggested('reject'),
    [say('Approved', '已同意')]: approved,
    [say('Rejected', '已驳回')]: rejected,
    [say('Could not be handled', '未能处理')]: failed,
    [say('Left alone', '未作处理')]: refused,
    [say('Over the limit, left for the next run', '超出上限，留待下次')]: matched.slice(errors.size),
    [say('For you to decide', '请你决定')]: forOwner,
  }).filter(([, items]) => items.length)

  const counts = groups.map(([title, items]) => say(`${title}: ${items.length}.`, `${title} ${items.length} 条。`)).join(' ')
  return report(
    failed.length ? 'run_failed' : 'run_complete',
    config.auto_approve ? counts : say('Report only; nothing was changed. ', '仅汇报，未作任何更改。') + counts,
    groups.map(([title, items]) => `**${title}**\n${items.map(line).join('\n')}`).join('\n\n'),
    undecided,
  )
}
