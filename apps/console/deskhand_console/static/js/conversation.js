// Enter sends a message, and the page follows the reply for as long as the owner has not scrolled away.

const NEAR_PX = 80
const talk = document.getElementById('talk')

document.addEventListener('keydown', (event) => {
  // Enter also picks a word of an input method, and a phone's keyboard has no other key for a new line.
  const isTyping = event.shiftKey || event.isComposing || event.keyCode === 229 || matchMedia('(pointer: coarse)').matches
  if (event.key !== 'Enter' || isTyping || !event.target.matches('[data-composer] textarea')) return
  event.preventDefault()
  event.target.form.requestSubmit()
})

if (talk && !location.search) {
  const below = () => talk.getBoundingClientRect().bottom - innerHeight
  let isFollowing = true
  addEventListener('scroll', () => (isFollowing = below() < NEAR_PX))
  addEventListener('submit', ({ target }) => (isFollowing ||= target.matches('[data-composer]')), true)
  new ResizeObserver(() => isFollowing && below() > -10 && scrollBy(0, below() + 10)).observe(talk)
}
