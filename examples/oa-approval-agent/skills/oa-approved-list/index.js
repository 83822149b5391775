// Lists the latest decided items. Returns { success, items: [{ id, title, result }] }, and never throws.
async ({ pageSize = 100, result } = {}) => {
  try {
    const response = await fetch(`https://your-oa.example.com/api/done/list?pageSize=${pageSize}`, {
      credentials: 'include',
      cache: 'no-store',
    })
    const { status } = response
    if (!response.ok) return { success: false, status, error: status === 401 ? 'not logged in' : `HTTP ${status}` }
    const { list } = await response.json()
    const items = list.map((item) => ({ id: item.id, title: item.title, result: item.result }))
    return { success: true, items: items.filter((item) => !result || item.result === result) }
  } catch (error) {
    return { success: false, error: error.message }
  }
}
