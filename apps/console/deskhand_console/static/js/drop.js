// Sends a package as soon as it is chosen or dropped. A folder goes as its files, each named by its path.

const LEFT_OUT = /(^|\/)(\.git|node_modules)(\/|$)/
const form = document.querySelector('[data-drop]')
let chosen = []

function send(files) {
  chosen = files.filter(([path]) => !LEFT_OUT.test(path))
  form.requestSubmit()
}

function sendChoiceOf(input) {
  if (!input.files?.length) return
  send([...input.files].map((file) => [file.webkitRelativePath || file.name, file]))
  input.value = '' // So that the same file can be chosen again, once it is mended.
}

async function filesUnder(entry) {
  const path = entry.fullPath.slice(1)
  if (entry.isFile) return [[path, await new Promise((found, failed) => entry.file(found, failed))]]
  const reader = entry.createReader()
  const files = []
  while (!LEFT_OUT.test(path)) {
    const batch = await new Promise((found, failed) => reader.readEntries(found, failed))
    if (!batch.length) break
    files.push(...(await Promise.all(batch.map(filesUnder))).flat())
  }
  return files
}

if (form) {
  form.addEventListener('htmx:configRequest', ({ detail }) => {
    for (const [path, file] of chosen) detail.formData.append('files', new File([file], path))
  })

  form.addEventListener('change', ({ target }) => sendChoiceOf(target))
  // On a slow connection, the choice can come before this script.
  addEventListener('load', () => form.querySelectorAll('[type=file]').forEach(sendChoiceOf))

  document.addEventListener('dragover', (event) => {
    event.preventDefault()
    form.classList.add('is-dragging')
  })
  document.addEventListener('dragleave', () => form.classList.remove('is-dragging'))
  document.addEventListener('drop', async (event) => {
    event.preventDefault()
    form.classList.remove('is-dragging')
    const found = [...event.dataTransfer.items]
      .filter((item) => item.kind === 'file')
      .map((item) => [item.webkitGetAsEntry(), item.getAsFile()])
      .map(([entry, file]) => (entry ? filesUnder(entry) : [[file.name, file]]))
    send((await Promise.all(found)).flat())
  })
}
