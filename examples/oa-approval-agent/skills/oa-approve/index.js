// Approves or rejects one item. Returns { success }, and never throws.
async ({ todoId, action = 'approve' } = {}) => {
  if (!todoId || !['approve', 'reject'].includes(action))
    return { success: false, error: 'give a todoId, and an action: approve or reject' }
  try {
    const response = await fetch('https://your-oa.example.com/api/todo/decide', {
      method: 'POST',
      credentials: 'include',
      headers: {
        'Content-Type': 'application/json',
        'X-CSRF-Token': document.querySelector('meta[name="csrf-token"]')?.content ?? '',
      },
      body: JSON.stringify({ todoId, action }),
    })
    const { status } = response
    if (!response.ok) return { success: false, status, error: status === 401 ? 'not logged in' : `HTTP ${status}` }
    return { success: true }
  } catch (error) {
    return { success: false, error: error.message }
  }
}
