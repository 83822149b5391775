"""The sentences. A code is the name in lower case, and is stored: reword a sentence freely, but keep its name."""

from enum import Enum, unique

from deskhand_sentences.coded import Code, code_of, coded


@unique
class Say(Enum):
    """`Say.RUN_DEADLINE(minutes=30)` is the English sentence, with its code."""

    def __call__(self, **params: object) -> str:
        given = {name: it if isinstance(it, int) else str(it) for name, it in params.items()}
        code = Code(code=self.name.lower(), params={name: code_of(it) or it for name, it in given.items()})
        return coded(self.value.format_map(given), code)

    # Why a run waits or has ended.
    STOPPED_BY_THE_OWNER = "Stopped by the owner."
    RUN_DEADLINE = "The run reached its deadline of {minutes} min, and was stopped."
    TURN_DEADLINE = "The turn reached its deadline of {minutes} min, and was stopped."
    QUESTION_EXPIRED = "Its question expired: there was no answer within {hours} h."
    WAITS_FOR_AN_ANSWER = "Waiting for your answer: {question}"
    ROUTINE_FAILED = "The routine failed: {why}"
    RUN_NEEDS_A_MODEL = "This run needs a model, but no model is set. {how}"
    HANDOVER_NEEDS_A_MODEL = "The routine handed over ({note}), but no model is set. {how}"
    HOW_TO_SET_A_MODEL = (
        "Set one under Model in the console, with `deskhand model PROVIDER:NAME`, or as DESKHAND_MODEL."
    )
    NEVER_REPORTED = "The model never called report_to_user, although it was reminded twice."
    REPEATED_A_CALL = "The model repeated the same call ({tools}) {times} times, so the run was stopped."
    WRITES_FAILED = "{count} of its writes failed, could not be confirmed, or were allowed and not sent."
    WRITES_REFUSED = "All of its writes were refused."
    WRITES_OF_A_NEW_KIND = "All of its writes were held, since they are none of its actions. See its draft."
    ENDED_BY_A_RESTORE = (
        "It had not ended when the backup was made. It may have done more since, so it was not resumed."
    )
    CUT_OFF_TOO_OFTEN = "The run was cut off too often. The server's log may say by what."
    INTERNAL_ERROR = "Something went wrong in Deskhand. Its log has the details."
    RUN_BROKE = "Something went wrong in Deskhand ({error}). Its log has the details."
    NOTHING_HAS_CHANGED = "Nothing has changed since its last run, so no model was called."

    # Why a run does not start.
    CANNOT_START = "'{name}' cannot start: {why}"
    SKIPPED_ONCE = "A scheduled run was skipped: {why}"
    SKIPPED_OFTEN = "{count} scheduled runs were skipped: {why}"
    RUN_IS_WAITING = "its run {id} waits for your answer to a question."
    RUN_IS_GOING = "its run {id} is still going."
    IS_PAUSED = "it is paused."
    SETTINGS_MISSING = "these required settings are missing: {names}."
    SERVERS_MISSING = "it requires these MCP servers, which are missing or lack your consent: {names}."
    BUDGET_USED_UP = "its budget of {limit} a day is used up."
    DAILY_BUDGET_REACHED = (
        "Its budget of {limit} a day is used up. It starts no run until tomorrow, unless you raise the budget."
    )
    PAUSED_BY_FAILURES = "Paused after {count} failures in a row. The last: {why}"
    ASKS_SINCE_A_RESTORE = (
        "It asks first, because it was restored from a backup and its ledger lacks what it wrote after {time}. "
        "Check that in the system, and then set its mode again."
    )

    # Writes.
    SENT_BEFORE = "The very same was sent before ({fact})."
    ITEM_IS_ALIKE = "An item that reads much the same was acted on before ({fact})."
    LIKE_ONE_IN_DOUBT = "It is like a write that may have arrived ({fact})."
    LIKE_ONE_DECLINED = "It is like a write that you said no to ({fact})."
    ONLY_ACTIONS = "Refused: only the declared actions may write."
    NEW_KIND = "It is none of its actions, so it was held. The owner can allow it as a new one."
    AMBIGUOUS = "Refused: the site could read it in more than one way, since {fact}."
    OTHER_ITEM = "Refused: this is not what was chosen for the item that is being worked on."
    WITH_ANOTHER = "Refused: the same request also names {fact}, which was refused."
    SPELLED_OTHERWISE = "Refused: it is another spelling of an item that was acted on ({fact})."
    NEVER_CONFIRMED = "The site asked whether it was sure, and got no yes."
    UNPROVABLE = "Its check passed even before it was sent, so it proves nothing."
    REFUSED = "Refused: {fact}."
    DONE_ALREADY = "Refused: this item was acted on already {fact}."
    MAY_HAVE_ARRIVED = "The same request may have arrived before, and is not sent again."
    CAP_REACHED = "Refused: the cap of {fact} for one run is reached; leave the rest for the next run."
    DECLINED = "The owner said no."
    DECLINED_BEFORE = "The owner said no to this before {fact}."
    NOT_NOW = "The owner said not now."
    CHANGED = "Taken again, the step sent something else."
    CLAIMED = "It was begun, and its end was not seen."
    UNCLEAR_ANSWER = "The site's answer does not say whether it worked: {fact}"
    PARTLY_SENT = "Only {fact} of its requests left. Is its `writes` too low?"
    OWNER_SAYS_ARRIVED = "The owner says that it went through."
    OWNER_SAYS_NOT_ARRIVED = "The owner says that it did not go through."
    READ_BACK = "Read back from the system."
    NOT_PROVEN = "Reading back does not prove it."
    VERIFYING_FAILED = "Verifying failed: {why}."
    RELEASED = "Released by the owner."
    NOTHING_SENT = "Nothing was sent."
    SCRIPT_FAILED_FIRST = "The script failed before it sent anything."
    ANSWERED_HTTP = "The site answered HTTP {status}."
    ANSWERED_SIGN_IN = "The site answered with its sign-in page."
    ANSWERED_ERROR = "It answered with an error: {error}"
    NO_ANSWER = "No answer came."
    NO_ANSWER_BECAUSE = "No answer came. The cause: {why}."
    CRASHED_BETWEEN = "A crash cut it off between two requests."
    CRASHED_FIRST = "A crash came before it left."

    # Questions.
    MAY_IT_SEND = "May it send this?"
    MAY_IT_DO = "May it do this? {what}"
    DID_IT_ARRIVE = "Did this go through? {write}"
    LOOK_FOR_ONE = "Look in the system. It can be sent again only if you say no."
    DID_THEY_ARRIVE = "Did these {count} go through?"
    LOOK_FOR_ALL = "Look in the system. Say no only if none of them did."
    MAY_IT_SEARCH = "May it search the web?"
    MAY_IT_TELL_A_SITE = "May it send its own words to this site? {site}"
    WHY_A_SITE_MATTERS = (
        "It holds a login or a secret, and could give away what it has read. Your answer also holds for later runs."
    )
    LOGIN_EXPIRED = "The login at {origin} has expired, or there is none yet."
    PLEASE_SIGN_IN = "Sign in, and the run goes on by itself: use Open to log in, or `deskhand login {id}`"
    ANSWER_CAME_LATE = "This question has expired."

    # What a guarantee lacks.
    NEEDS_A_STRICTER_MODE = "needs the mode 'rehearse' or 'ask'"
    NEEDS_ACTIONS_WITH = "needs actions with '{key}'"
    ACTIONS_LACK = "no '{key}' for {actions}"
    NOT_FOR = "not for {actions}"
    NEEDS_ORIGINS = "needs 'origins'"
    HAS_A_WAY_OUT = "its shell or an MCP server can reach others"

    # Policies and their drafts.
    CANNOT_LEARN_MESSAGES = (
        "This system sends its work in messages that Deskhand cannot read, so no action can be learned for it. "
        "Rehearsing and asking first still hold each message. A cap, once for each item and reading back do not "
        "hold."
    )
    MAY_DO = "It may {name} at most {cap} times a run, {again}."
    MAY_DO_FREELY = "It may {name} any number of times a run, {again}."
    ONCE_EACH = "once for each item"
    ONCE_EACH_REQUEST = "never with the very same request twice"
    AGAIN_AFTER = "and the same item again after {pause}"
    AS_OFTEN_AS_IT_LIKES = "and the same item as often as it likes"
    CHECKS_TEXT = "It checks that the item's page says “{text}”."
    CHECKS_ROW = "It checks that the list says “{text}” for the item."
    CHECKS_TICKED = "It checks that “{field}” is ticked on the item's page."
    CHECKS_UNTICKED = "It checks that “{field}” is not ticked on the item's page."
    CHECKS_CHOSEN = "It checks that “{field}” is “{value}” on the item's page."
    CHECKS_STATE = "It checks that the item shows the change ({selector})."
    CHECKS_GONE = "It checks that the item has left the list."
    CHECKS_NO_LONGER = "It checks that the item's page no longer shows “{text}”."
    CHECKS_LISTED = "It checks that the system then lists the item."
    CHECKS_NOTHING_YET = "It has no check that a write worked. Deskhand tries to learn one from the first real writes."
    CHECKS_NOTHING = "It has no check that a write worked."
    CHECKS_WHAT_IT_LEARNS = "At the first real write it learns how to check that a write worked, and then checks each."
    CANNOT_LEARN = (
        "Deskhand cannot tell from the request what “{name}” acts on, so it can make no action of that. Rehearsing "
        "and asking first still hold it. A cap, once for each item and reading back do not hold."
    )
    FREES = "It would also go with any value of: {fields}."
    ONLY_READS = "{request} only reads, and is sent in every mode."
    MAY_REPEAT = "Nothing names the item of “{name}”, so it may act on one item again and again."
    ONLY_QUERIES = "GraphQL queries to {url} only read, and are sent in every mode."
    ONLY_PREVIEWS = "The previews that a page sends to {url} by itself only read, and are sent in every mode."
    WHICH_IS_THE_ITEM = "Which of these names the item?"
    IN_THE_ADDRESS = "{values}, in the address"
    IN_THE_FIELD = "{values}, in the field “{field}”"

    # Lessons.
    STEP_READ_THE_LIST_AT = "Open the list at {url}, and read its items on every page."
    STEP_READ_THE_LIST = "Read the list's items, on every page."
    STEP_UNDER = "Take only those under “{heading}”."
    STEP_PASS_OVER = "Pass over the items that are done already."
    STEP_READ_EACH_PAGE = "Read each item's page."
    RULE_ALL = "Choose {choices} for every item."
    RULE_MODEL = "The model sees one item at a time, and chooses {choices}, or to leave it, or to ask you."
    RULE_WORDS = "If an item says {words}, choose “{choice}”."
    RULE_LEAVES_THE_REST = "Leave the others."
    RULE_HAS_NO_WORDS = "Leave every item, until you give the words to choose by."
    STEP_FIND = "Find the item in the list."
    STEP_OPEN_THE_ITEM = "Open the item."
    STEP_OPEN = "Open {url}."
    STEP_IN_ITS_ROW = "In the item's row: {step}"
    STEP_CLICK_THE_ROW = "Click the item in the list."
    STEP_CLICK = "Click “{name}”."
    STEP_DOUBLE_CLICK = "Double-click “{name}”."
    STEP_HOVER = "Point at “{name}”."
    STEP_TICK = "Tick “{name}”."
    STEP_UNTICK = "Untick “{name}”."
    STEP_FILL = "Set “{name}” to “{value}”."
    STEP_TYPE_A_WRITTEN_TEXT = "In “{name}”, type what the model writes for the item."
    STEP_PRESS = "Press the key {key}."
    STEP_ACCEPT = "Answer the page's question with OK."
    STEP_DISMISS = "Answer the page's question with Cancel."
    STEP_CALL = "Use the tool {tool}."
    NO_SUCH_CONTROL = "The page does not have “{name}” there."
    SEVERAL_CONTROLS = "{count} controls could be “{name}”, so none was used."
    PAGE_WAS_LOST = "The page was closed since the last step, and what had been filled in is gone."
    ITEM_IS_GONE = "The item is no longer in the list."
    ITEM_HAS_NO_PAGE = "The item has no link to a page of its own."
    SHOWED_ITS_SIGN_IN_PAGE = "The site showed its sign-in page."
    LIST_NOT_FOUND = "No list of items was found on the page, and nothing on it says that the list is empty."
    LIST_LOOKS_BROKEN = "The list shows no items, but its page looks like an error, or did not load whole."
    LED_TO_ANOTHER_PAGE = "The site led to another page, which has no items."
    NEXT_PAGE_DID_NOT_LOAD = "The list's next page did not load."
    PAGING_WAS_HELD = (
        "Turning the list's page sends a request that was held. If it only reads, accept the draft that says so."
    )
    LIST_HAS_TOO_MANY_ITEMS = "The list has more than {most} items. Open it with a filter."
    LIST_HAS_TOO_MANY_PAGES = "The list has more than {most} pages. Open it with a filter."
    STEP_DID_NOT_FIT = "A step of its lesson no longer fits: {step} {why}"
    STEPS_SENT_NOTHING = "Its lesson's steps no longer send “{name}”. The last was: {step}"
    ITEMS_COUNTED = "Items in the list: {listed}. Handled now: {handled}. Left alone: {left}. Done before: {before}."
    ITEMS_WAIT = "Waiting for a later run: {count}."
    ITEM_IS_UNDECIDED = "For you to decide: {item}"
    ITEM_FAILED = "Not done: {item} {why}"
    WHAT_TO_DO_WITH = "What should be done with {item}?"
    WHAT_TO_DO_WITH_THESE = "What should be done with these {count} items?"
    CHOSE_NOTHING = "The model gave none of the choices."
    DECIDING_NEEDS_A_MODEL = "Its rule is to ask the model, but no model is set. {how}"
    ALL_NEEDS_ONE_ACTION = (
        "A lesson with several actions cannot do each to all items. Choose by words, or by the model."
    )
    TEXTS_NEED_A_MODEL = "Its steps type a text that is different for each item, and only a model can write that."
    NO_SUCH_ACTION = "It has no action “{name}”."
    NO_LESSON = "No lesson could be learned. {why}"
    TAUGHT_NO_WRITE = "Nothing was changed or would have been, so there is nothing to repeat."
    TAUGHT_NO_CLICKS = (
        "The work was done by a script or a routine. A lesson is learned from a model's clicks, or yours."
    )
    TAUGHT_NO_ITEM = (
        "No write that worked or was rehearsed names an item, so Deskhand cannot tell one item from the next."
    )
    TAUGHT_NO_LIST = "No list of items was opened. Start from the page that lists the work."
    NO_WAY_TO_THE_ITEM = (
        "Deskhand could not tell how item {item} was reached. Start at the list, and click in the item's row."
    )
    STEP_CANNOT_BE_LEARNED = (
        "One of the steps cannot be repeated, such as dragging, an upload, or a visit to another site or tab."
    )
    TYPES_A_PASSWORD = "A secret is typed into “{field}” for each item, and a lesson holds none."
    PICK_THE_ITEM_FIRST = (
        "It is not clear what names the item of “{name}”. Pick that in the draft and accept it, or show two items."
    )
    LIST_CANNOT_BE_READ = "Deskhand opened {url} to find the list of work, and could not read one. {why}"
    LIST_HAS_OTHER_IDS = "Its rows do not show ids such as {item}."
    CANNOT_MEND_THE_ROUTINE = (
        "The new steps for “{name}” do not fit into the routine as it is. Show it once, for a new lesson."
    )
    SPEC_CANNOT_BE_EDITED = "The lesson cannot be added to the package's spec: {why}"
    TAKES_NO_LESSON = "It works only in a team or a conversation, where a model must read the messages."
    NOT_ITS_OWN_RUN = "A lesson is learned from a run that this Digital Human made on its own."
    RUN_HAS_NOT_ENDED = "That run has not ended yet."
    RUN_LOST_ITS_STEPS = "That run's steps have been deleted for their age."
    LESSON_REHEARSES = "It has a new lesson, so it rehearses until you let it act."
    ROLLBACK_REHEARSES = (
        "The package that it went back to has no actions to limit it, so it rehearses until you let it act."
    )

    # Notifications' titles.
    TITLE_FINISHED = "{name} finished"
    TITLE_FAILED = "{name} failed"
    TITLE_STOPPED = "{name} stopped"
    TITLE_REHEARSAL = "{title} (rehearsal)"
    TITLE_PAUSED = "{name} was paused"
    TITLE_QUESTION = "{name} has a question"
    TITLE_SIGN_IN = "{name} needs you to sign in"
    TITLE_APPROVAL = "{name} needs your approval"
    TITLE_CHECK_A_WRITE = "{name} needs you to check a write"
    TITLE_BROKEN_TRIGGER = "{name} has a trigger that does not work"
    TITLE_TAKEN_DOWN = "{name} runs a version that was taken down"
    TITLE_PROPOSAL = "{name} has a proposal"
    TITLE_RESTORED = "{name} asks first after a restore"
    TITLE_DAILY_BUDGET = "{name} has reached its daily budget"
    TITLE_TEAM_ENDED = "{name} has ended for this computer"
    TITLE_NEW_MEMBERS = "{name} has new members"

    # Triggers.
    DELIVERY_WAITS = "It waits, because {why}"
    FILTERED_OUT = "The filter {filter} does not hold: it is {found}."
    OWN_CHANGE = "Its own run made this change."
    DISCARDED = "The owner discarded it."
    SAME_HOOK_PATH = "A hook of {name} has the same path. A delivery goes to each whose secret fits."
    FEED_ANSWERED = "The feed answered HTTP {status}."
    PAGE_ANSWERED = "The page answered HTTP {status}."
    BAD_SIGNATURE = "The signature is missing or wrong. Send the body's HMAC-SHA256 as {header}."

    # Stores.
    THE_STORE = "The store '{name}'"
    STORE_UNREACHABLE = "{store} cannot be reached at {url} ({error})."
    STORE_IS_SLOW = "{store} does not answer in time."
    STORE_HAS_NO_INDEX = "{store} has no index at {url}."
    STORE_ADDRESS = "The address of a Deskhand's store ends in /store."
    SKILL_NOT_LISTED = "It requires the skill '{id}', which this store does not list."
    BAD_CHECKSUM = "The files of {slug} do not match the store's checksum. They were changed or damaged."
    VERSION_TAKEN = "The store already has {version}, and a version never changes. Raise the version."
    WAITS_FOR_A_REVIEWER = "It waits for a reviewer."
    SLUG_TAKEN = "The slug {slug} belongs to another publisher. Choose another store.slug."

    # Teams.
    TEAM_NEEDS_A_MODEL = "A team needs a model. {how}"
    PROPOSING_NEEDS_A_MODEL = "Proposing members needs a model, but no model is set. {how}"
    NO_MEMBERS = "Add at least one member, or let AI build the team"
    ONLY_A_LEAD = "it has only its lead. {advice}."
    NO_MEMBERS_PROPOSED = (
        "AI could not propose members. Make the goal more specific: say what it should produce, and in which stages."
    )
    MEMBER_CANNOT_START = "for its member '{name}', {why}"
    COLLABORATION_GOES_ON = "its collaboration has not ended."
    TEAM_RUN_BEGINS = "A run begins, on the team's goal:"
    STARTED_BY_THE_OWNER = "Started by the owner."
    OWNERS_INPUT = "The owner's input for this run:"
    MESSAGE_LIMIT = "The run reached its limit of {count} messages."
    CHAIN_LIMIT = "The run reached its limit of {count} chained replies with neither the lead nor a person stepping in."
    NEXT_IN_THE_CHAIN = "The next would have gone from {sender} to {to}."
    TEAM_DEADLINE = "The run reached its deadline of {hours} h, and was stopped."
    LEAD_NEVER_COMPLETED = "All members were idle, and the lead did not call team_complete although it was reminded."
    IDLE_UNTIL_A_CHECK = "All are idle until a periodic check is due."
    WAITS_FOR_OTHER_COMPUTERS = "It waits for members on other computers."
    LEAD_CANNOT_CHANGE = "The lead cannot change during a run. Pause the team first."
    PAUSE_SKIPS_THE_TEAM = "it is paused, so the team's scheduled runs are skipped"
    PAUSE_IDLES_THE_MEMBER = "it is paused, so it does nothing for this team"
    DUTY_NOT_ADOPTED = "its owner suggests a duty, which teammates read only once you have adopted it"
    DISMISSED = "Its host has removed this computer from the team, or has dissolved the team."
    ENDED_WHILE_AWAY = "It ended while this computer was away."
    HOST_UNREACHABLE = "The host does not answer at {url}: {error}."
    HOST_SAYS = "The host says: {text}"
    BAD_INVITE = "This invite has expired, was revoked, or was not copied whole. Ask for a new link."
    JOINED_ALREADY = "This computer is in that team already. To bring other members, leave it and join again."
    LEAD_FAILED = "The lead's turn failed. {why}"
    GUEST_JOINED = "{computer} has joined, with {names}."

    # Conversations.
    CONVERSATION_NEEDS_A_MODEL = "A conversation needs a model, but no model is set. {how}"
    ANSWER_FIRST = "It waits for your answer to a question. Answer that, or stop it."
    FOLDER_ADDED = "The owner added the folder {name} to the workspace."
    PROPOSAL_CONFIRMED = "The owner confirmed the proposal about {subject}"
    PROPOSAL_DECLINED = "The owner declined the proposal about {subject}"
    PROPOSAL_OUTDATED = "It has changed since this was proposed. Decline this, and ask again."

    # Signing in, and fields that are refused.
    BAD_TOKEN = "This token or link does not work. It may have expired, or been used or revoked."
    TOO_MANY_SIGN_INS = "Too many failed sign-ins. Try again in {minutes} min."
    NEEDS_A_SCOPE = "This needs the scope '{scope}'."
    SIGN_IN_ENDED = "This sign-in has ended. Open a new one."
    NOT_SIGNED_IN = "The site has stored nothing yet, so you are not signed in."
    STILL_SIGNED_OUT = (
        "The page does not look signed in, so nothing was saved. Sign in, and finish once you see your work."
    )
    NOT_A_SEED = "is not the key that an authenticator app is set up with, nor its otpauth:// address"
    PASSWORD_REFUSED = "The site refused the saved name or password. It is not tried again until you enter it anew."
    TRIES_USED_UP = "Signing in has failed twice. It is not tried again until you sign in, or enter the password anew."
    NEEDS_A_PERSON = "Signing in needs a captcha or a QR code, which is left to you."
    FORM_IS_ELSEWHERE = "The sign-in form is at {origin}, which your own sign-in did not use. Nothing was typed there."
    FORM_SENDS_ELSEWHERE = "The sign-in form sends to {origin}, which your own sign-in did not use. Nothing went there."
    NO_FORM_FOUND = "Deskhand did not find its way through the sign-in pages."
    SIGNED_OUT_AGAIN = "Deskhand signed in, and the site asked for a sign-in again."
    ASKS_FOR_A_CODE = "{origin} asks for a one-time code, which it may have sent you by SMS or mail. What is it?"
    LOGIN_ENDS = "Its login runs out at {time}. Sign in again before then, or save its password."
    TITLE_LOGIN_ENDS = "The login of {name} runs out soon"
    TITLE_CODE = "{name} needs a code to sign in"
    NOT_A_NUMBER = "must be a number, such as 1200 or 0.5"
    NOT_A_CAP = "must be a whole number, and at least 0"
    NOT_AN_EMAIL_ADDRESS = "must be an email address"
    NOT_A_WEB_ADDRESS = "must be an address that starts with http:// or https://"
    EMPTY = "must not be empty"
    REQUIRED = "is required"
    REQUIRED_TO_RUN = "is required; nothing runs until it is set"

    # Models.
    CHECK_THE_KEY = "Check the API key."
    CHECK_THE_ADDRESS = "Check the model's name, and its base URL, which often ends in /v1."
    CHECK_THE_SERVER = "Check that the model's server is running, and that the base URL is its address."
    CHECK_THE_NAME = "Check the model's name, and that the model can call tools."
    CHECK_THE_BALANCE = "Check the account's balance."
    CHECK_THE_QUOTA = "The provider is limiting this key. Check the account's quota."
    NEEDS_TOOL_CALLS = "Choose a model that can call tools, and check that its server has tool calls turned on."
    NEEDS_MORE_CONTEXT = "Give the model a larger context, or choose another."
    KEY_FROM_CHINA = "A key from mainland China needs the base URL {url}"
    AZURE_NEEDS_AN_ADDRESS = "An Azure model needs a base URL: its resource's endpoint, as the Azure portal shows it."
    NO_TOOL_CALL = "The model {model} answered, but did not call the tool that it was asked to call."
    REPLY_CUT_OFF = "The reply of the model {model} was cut off at its limit on length."
    REPLY_FILTERED = "The reply of the model {model} was refused or stopped by a content filter: {why}"
    REQUEST_FILTERED = "The request to the model {model} was refused by a content filter: {why}"
    PROMPT_CUT = "The server of the model {model} cut the prompt to {tokens} tokens. {remedy}"
    RAISE_THE_CONTEXT = (
        "Give the model a larger context on its server: for Ollama, set OLLAMA_CONTEXT_LENGTH to 64000 and restart "
        "it. If it cannot have that much, set DESKHAND_MODEL_CONTEXT_TOKENS to what it has."
    )
    NO_MODEL = "No model is set. {how}"
