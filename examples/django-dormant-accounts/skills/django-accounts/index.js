// Lists the active accounts that are not staff, from the admin's start page.
// Returns { success, accounts: [{ id, username, lastSeen }] }. With { dates: false } it leaves lastSeen out.
async ({ dates = true } = {}) => {
  const read = async (url) => {
    const response = await fetch(url, { cache: 'no-store' })
    if (!response.ok) throw new Error(`HTTP ${response.status}`)
    const page = new DOMParser().parseFromString(await response.text(), 'text/html')
    if (page.querySelector('#login-form')) throw new Error('not logged in')
    return page
  }
  try {
    if (document.querySelector('#login-form')) throw new Error('not logged in')
    const users = new URL('auth/user/', location.href)
    const accounts = []
    for (let number = 1, more = true; more; number++) {
      const page = await read(`${users}?is_active__exact=1&is_staff__exact=0&is_superuser__exact=0&p=${number}`)
      for (const link of page.querySelectorAll('#result_list .field-username a'))
        accounts.push({ id: link.getAttribute('href').match(/([^/]+)\/change\//)[1], username: link.textContent })
      more = [...page.querySelectorAll('.paginator a')].some((link) => link.textContent.trim() === `${number + 1}`)
    }
    for (const account of dates ? accounts : []) {
      // The list shows no dates, so they come from each account's form.
      const form = (await read(`${users}${account.id}/change/`)).querySelector('#user_form').elements
      account.lastSeen = form.last_login_0.value || form.date_joined_0.value
      if (!/^\d{4}-\d\d-\d\d$/.test(account.lastSeen)) throw new Error(`cannot read the date ${account.lastSeen}`)
    }
    return { success: true, accounts }
  } catch (error) {
    return { success: false, error: error.message }
  }
}
