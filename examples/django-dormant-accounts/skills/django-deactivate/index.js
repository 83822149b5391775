// Deactivates one account, from the admin's start page. Returns { success }.
async ({ userId }) => {
  try {
    const url = new URL(`auth/user/${encodeURIComponent(userId)}/change/`, location.href)
    const page = new DOMParser().parseFromString(await (await fetch(url)).text(), 'text/html')
    const form = page.querySelector('#user_form')
    if (!form) throw new Error(page.querySelector('#login-form') ? 'not logged in' : 'there is no such account')
    // The form is sent back whole, with its CSRF token, and with "Active" unticked.
    const fields = new FormData(form)
    if (fields.has('is_staff') || fields.has('is_superuser')) throw new Error('this is a staff account')
    fields.delete('is_active')
    const response = await fetch(url, { method: 'POST', body: new URLSearchParams(fields) })
    // The admin redirects after a save, and shows the form again if it refuses one.
    if (!response.ok || !response.redirected) throw new Error(`the admin refused the change (HTTP ${response.status})`)
    return { success: true }
  } catch (error) {
    return { success: false, error: error.message }
  }
}
