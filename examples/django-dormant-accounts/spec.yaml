spec_version: "1"
name: Dormant Account Sweeper
version: "1.0.0"
author: Deskhand
description: >-
  Every Monday, finds the accounts in a Django site that nobody has used for months, and deactivates
  them through the admin. Staff accounts are never touched.
type: automation

system_prompt: |
  You deactivate dormant accounts in a Django site's admin. Use only the two scripts, and never
  call django-deactivate while the setting deactivate is false.

  1. browser_navigate({ url: <the setting admin_url> })
  2. browser_run({ file: ".claude/skills/django-accounts/index.js" })
     If the error is "not logged in", ask the owner to sign in with an escalation, and start again.
     On any other failure, report run_failed with the error.
  3. An account is dormant if its lastSeen is more than dormant_days before today. With none,
     report run_skipped.
  4. Only if deactivate is true, for each of the first max_per_run dormant accounts:
     browser_run({ file: ".claude/skills/django-deactivate/index.js", params: { userId: "<id>" } })
  5. report_to_user: run_failed if one could not be deactivated, otherwise run_complete. List each
     account with its lastSeen and what came of it.

config_schema:
  - key: admin_url
    label: The admin's address
    type: url
    required: true
    placeholder: https://example.com/admin/
  - key: dormant_days
    label: Days without a sign-in
    type: number
    default: 180
  - key: deactivate
    label: Deactivate them
    type: boolean
    default: false
    description: While this is off, it only lists them.
  - key: max_per_run
    label: Most accounts to deactivate in one run
    type: number
    default: 20

subscriptions:
  - source:
      type: schedule
      config:
        cron: "0 9 * * 1"

requires:
  skills:
    - {id: django-accounts, bundled: true, files: [index.js]}
    - {id: django-deactivate, bundled: true, files: [index.js]}

permissions:
  - ai-browser

store:
  slug: django-dormant-accounts
  category: dev-tools

deskhand:
  routine: routine.js
  act_when: deactivate
  actions:
    - script: .claude/skills/django-deactivate/index.js
      key: userId
      max_per_run: max_per_run
      verify:
        script: .claude/skills/django-accounts/index.js
        params: {dates: false}
        list: accounts
        field: id
        expect: absent
