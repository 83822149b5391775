// Tells a sign-in page from others, and finds its fields and buttons.

const SIGNS_IN = /\b(sign|log) ?-?(in|on)\b|anmeld|登\s?[录錄入陆]/i
const ONLY_SIGNS_IN = /^[^\p{L}\p{N}]*((please )?(sign|log) ?-?(in|on)( again| now| here)?|(请|去|重新|立即)?登\s?[录錄入陆])[^\p{L}\p{N}]*$/iu
const SIGNS_OUT = /\b(sign|log) ?[-_]?(out|off)\b|退出|注销|登出/i
const BY_ANOTHER_SERVICE = /(sign|log) ?in (with|using|via)|continue with|\bsso\b|single sign|单点|统一(身份)?认证/i
const GOES_ON = /^[^\p{L}\p{N}]*(next|continue|submit|verify|confirm|ok|下一步|继续|提交|验\s?证|确\s?[定认])[^\p{L}\p{N}]*$/iu
const SENDS_A_CODE = /^[^\p{L}\p{N}]*((send|get|text me|email me)( \w+){0,2} code|(获取|发送).{0,4}验证码)[^\p{L}\p{N}]*$/iu
const SHOWS_THE_FORM = /^(账[号户]|帐号|密码|账[号户]密码)登录$|^(use|(sign|log) ?in with) (a |your )?password/i
const IS_A_NAME = /user|login|account|e-?mail|\bname\b|phone|mobile|identifier|用户|[账帐][号户]|工号|邮箱|手机/i
const IS_A_CODE = /otp|one.?time|2fa|mfa|passcode|token|verif|\bcode\b|验证码|校验码|动态(口令|密?码)|令牌/i
const IS_A_CAPTCHA = /captcha|图[形片]验证/i
const CAPTCHAS =
  'iframe:is([src*=captcha i], [src*=turnstile], [src*="challenges."]):not([src*="size=invisible"]), ' +
  '.g-recaptcha:not([data-size=invisible], button, input), .h-captcha, .cf-turnstile, .geetest_holder, .nc_wrapper, img[src*=captcha i]'
const BY_QR_CODE = /扫码|二维码|scan (the|this) (qr )?code|qr code/i
const IS_SENT = /\bsms\b|text message|we (have )?(sent|emailed|texted)|sent to|短信|已发送|邮件/i
const BUTTONS_AND_LINKS = 'a, button, [role=button], [role=tab], input:is([type=submit], [type=button], [type=image])'
const MOST_FIELDS_TO_SIGN_IN = 8

const isVisible = (it) => it.checkVisibility({ visibilityProperty: true }) && hasBox(it, 4)
const wordsOfControl = (it) => tidy(it.localName === 'input' ? labelOf(it) : it.textContent || labelOf(it))
const wordsOfField = (it) => [labelOf(it), nameOfField(it), it.name, it.id, it.autocomplete].join(' ').replace(/[_-]/g, ' ')

function everyElement(selector, root = document) {
  const inShadows = root === document && root.querySelector('input') ? [] : [...root.querySelectorAll(':defined')].map(shadowOf).filter(Boolean)
  return [...root.querySelectorAll(selector), ...inShadows.flatMap((shadow) => everyElement(selector, shadow))]
}

/** `name`, `password` and `code`, each a field or undefined. None if the page has a form for something else. */
function signInFields() {
  const typed = everyElement('input:enabled').filter((it) => /^(text|email|tel|number|password)$/.test(it.type) && isVisible(it) && !it.closest('[role=search]'))
  const isACode = (it) => it.maxLength === 1 || it.autocomplete === 'one-time-code' || (IS_A_CODE.test(wordsOfField(it)) && !/user|account|company|postal/i.test(wordsOfField(it)))
  const passwords = typed.filter((it) => it.type === 'password' && !isACode(it))
  const own = passwords[0]?.form ? typed.filter((it) => it.form === passwords[0].form) : typed
  if (own.filter((it) => passwords.includes(it)).length > 1 || own.length > MOST_FIELDS_TO_SIGN_IN) return {}
  const texts = own.filter((it) => it.type !== 'password' && !isACode(it) && !IS_A_CAPTCHA.test(wordsOfField(it)))
  const named = texts.filter((it) => IS_A_NAME.test(wordsOfField(it)) || it.type === 'email')
  const before = (fields) => fields.findLast((it) => own.indexOf(it) < own.indexOf(passwords[0]))
  const name = passwords[0] ? (before(named) ?? before(texts)) : texts.length === 1 ? named[0] : undefined
  return { name, password: passwords[0], code: own.find(isACode) }
}

/** The smallest box that holds the field and a button for it. */
function submitButtonOf(field) {
  const says = (pattern) => (it) => pattern.test(wordsOfControl(it)) && !BY_ANOTHER_SERVICE.test(wordsOfControl(it))
  const follows = (it) => field.compareDocumentPosition(it) & Node.DOCUMENT_POSITION_FOLLOWING
  for (const box of [field.form, ...selfAndAncestors(field)].filter(Boolean)) {
    const buttons = [...box.querySelectorAll(BUTTONS_AND_LINKS)].filter((it) => isVisible(it) && follows(it) && !matches(it, 'a[href^="/"], a[href^=http]'))
    const submits = (it) => box === field.form && it.type === 'submit' && !SENDS_A_CODE.test(wordsOfControl(it))
    const button = buttons.find(says(ONLY_SIGNS_IN)) ?? buttons.find(says(GOES_ON)) ?? buttons.find(submits)
    if (button) return button
  }
}

function signInParts() {
  const fields = signInFields()
  const last = fields.code ?? fields.password ?? fields.name
  const pressables = everyElement(BUTTONS_AND_LINKS)
  const saying = (pattern, among = pressables) => among.find((it) => it.textContent.length < 200 && pattern.test(wordsOfControl(it)) && isVisible(it))
  // An item of a list may be called "Login".
  const leadsThere = (it) => !it.href || /log_?-?[io]n|sign_?-?in|auth|sso|^javascript|#$/i.test(it.href)
  const isAWayOut = (it) => SIGNS_OUT.test(`${it.textContent.length < 60 ? wordsOfControl(it) : ''} ${it.pathname ?? ''} ${it.form?.getAttribute('action') ?? ''}`)
  return {
    ...fields,
    submit: last && submitButtonOf(last),
    way_in: saying(ONLY_SIGNS_IN, pressables.filter(leadsThere)),
    other_service: saying(BY_ANOTHER_SERVICE),
    password_tab: fields.password ? undefined : saying(SHOWS_THE_FORM, [...document.querySelectorAll('a, button, li, span, div')].slice(0, 500).filter((it) => !it.childElementCount)),
    send_code: fields.code && saying(SENDS_A_CODE),
    way_out: pressables.find(isAWayOut),
  }
}

function signInPart(name) {
  return signInParts()[name] ?? null
}

/** As `SignInLook` has it. */
function lookAtSignIn() {
  const parts = signInParts()
  const title = [document.title, location.pathname, location.hash, ...[...document.querySelectorAll('h1, h2, h3, legend')].slice(0, 5).map((it) => it.textContent)].join(' ')
  const saysSignIn = SIGNS_IN.test(title) || (!!parts.submit && SIGNS_IN.test(wordsOfControl(parts.submit))) || /username|current-password/.test((parts.password ?? parts.name)?.autocomplete)
  const words = parts.way_out && !parts.code ? '' : (document.body?.innerText.slice(0, 3000) ?? '')
  const hasAPicture = (box) => [...(box?.querySelectorAll('img, canvas') ?? [])].some((it) => hasBox(it, 20) && it.offsetWidth > 2 * it.offsetHeight)
  const codeIsAPicture = !!parts.code && (IS_A_CAPTCHA.test(wordsOfField(parts.code)) || (/验证码|verif/i.test(wordsOfField(parts.code)) && [...selfAndAncestors(parts.code)].slice(1, 3).some((box) => box.querySelectorAll('input').length === 1 && box !== document.body && box !== parts.code.form && hasAPicture(box))))
  const hasAField = !!(parts.name || parts.password || parts.code)
  return {
    parts: Object.keys(parts).filter((name) => parts[name]),
    says_sign_in: saysSignIn,
    has_a_captcha: codeIsAPicture || [...document.querySelectorAll(`${CAPTCHAS}, input[name*=captcha i]`)].some(isVisible),
    has_only_a_qr_code: !hasAField && !parts.password_tab && BY_QR_CODE.test(words) && SIGNS_IN.test(`${title} ${words}`) && words.length < 600,
    code_was_sent: !!parts.send_code || (IS_SENT.test(words) && !/authenticator|\bapp\b|验证器/i.test(words)),
  }
}

/** What the owner has typed to sign in. A page that can sign out wants a password for something else. */
function typedToSignIn() {
  const { name, password } = signInFields()
  const seen = lookAtSignIn()
  return (seen.says_sign_in || password) && !seen.parts.includes('way_out') ? [name?.value ?? '', password?.value ?? ''] : ['', '']
}
