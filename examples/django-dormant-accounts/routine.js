// The steps of system_prompt, as code. It needs no model.
async (run) => {
  const { config } = run
  const script = (skill, params) => run.call('browser_run', { file: `.claude/skills/${skill}/index.js`, params })
  const report = (type, message, data) => run.call('report_to_user', { type, message, data })

  let listed
  while (true) {
    await run.call('browser_navigate', { url: config.admin_url })
    listed = await script('django-accounts')
    if (listed.error !== 'not logged in') break
    await report('escalation', 'The Django admin login has expired. Sign in again, then answer here.')
  }
  if (!listed.success) return report('run_failed', `The accounts could not be listed: ${listed.error}`)

  const cutOff = Date.parse(run.now) - config.dormant_days * 24 * 3600 * 1000
  const dormant = listed.accounts.filter((account) => Date.parse(account.lastSeen) < cutOff)
  if (!dormant.length) return report('run_skipped', 'No account is dormant.')

  const lines = []
  let deactivated = 0
  let failed = 0
  for (const account of dormant) {
    let outcome = 'still active'
    if (config.deactivate && deactivated + failed < config.max_per_run) {
      const reply = await script('django-deactivate', { userId: account.id }).catch((error) => ({ error: error.message }))
      outcome = reply.success ? 'deactivated' : reply.error
      if (reply.success) deactivated++
      else if (!reply.error.startsWith('Refused')) failed++
    }
    lines.push(`- \`${account.username}\`, last seen ${account.lastSeen}: ${outcome}`)
  }
  const message = `Dormant accounts: ${dormant.length}. Deactivated: ${deactivated}.`
  return report(failed ? 'run_failed' : 'run_complete', message, lines.join('\n'))
}
