// Lists the pending approvals. Returns { success, todos: [{ id, title, from }] }, and never throws.
async ({ pageSize = 30 } = {}) => {
  try {
    const response = await fetch(`https://your-oa.example.com/api/todo/list?pageSize=${pageSize}`, {
      credentials: 'include',
    })
    const { status } = response
    if (!response.ok) return { success: false, status, error: status === 401 ? 'not logged in' : `HTTP ${status}` }
    const { list } = await response.json()
    return { success: true, todos: list.map((todo) => ({ id: todo.id, title: todo.title, from: todo.department })) }
  } catch (error) {
    return { success: false, error: error.message }
  }
}
