"""What the console calls the API's states and kinds. A tone picks a badge's colour."""

from typing import NamedTuple

from deskhand_console.language import N_, _
from deskhand_contracts.runs import Answer
from deskhand_contracts.writes import Write


class Label(NamedTuple):
    text: str
    tone: str = "plain"
    meaning: str = ""


STATES = {
    "idle": Label(N_("Ready"), "good"),
    "running": Label(N_("Running"), "busy"),
    "waiting": Label(N_("Waiting for you"), "warn"),
    "paused": Label(N_("Paused")),
    "needs_settings": Label(N_("Needs settings"), "warn"),
}
STATUSES = {
    "queued": Label(N_("Queued"), "busy"),
    "running": STATES["running"],
    "waiting": STATES["waiting"],
    "succeeded": Label(N_("Succeeded"), "good"),
    "skipped": Label(N_("Skipped")),
    "failed": Label(N_("Failed"), "bad"),
    "stopped": Label(N_("Stopped")),
}
MODES = {
    "rehearse": Label(
        N_("Rehearse"), "outline", N_("It changes nothing in your systems, and lists what it would send.")
    ),
    "ask": Label(N_("Ask first"), "outline", N_("It waits for your yes before each write.")),
    "act": Label(N_("Act"), "solid", N_("It writes by itself, within its policy. Each write is recorded.")),
}
WRITES = {
    "held": Label(N_("Held"), "plain", N_("It was not sent.")),
    "refused": Label(N_("Refused"), "warn"),
    "sent": Label(N_("Sent"), "info", N_("It was not read back.")),
    "verified": Label(N_("Verified"), "good"),
    "failed": Label(N_("Failed"), "bad"),
    "unknown": Label(N_("Unknown"), "bad"),
}
DELETING = N_(
    "Delete {name}, with its settings, memory, conversations and login? Its runs and its ledger stay in the archive."
)
NO_WRITES = Label(N_("None"))
NO_ACTIONS = N_(
    "No actions are declared, so any script or click may write, with no cap. Only an exact repeat is asked about."
)
ENFORCED = {True: Label(N_("Enforced"), "good"), False: Label(N_("Not enforced"))}
GUARANTEES = {
    "writes_held": N_("No write leaves unless you allow it"),
    "no_blind_resend": N_("A write whose answer was lost is not sent again"),
    "only_actions": N_("Only the declared actions write"),
    "once_each": N_("Each item is acted on once"),
    "capped": N_("A run's writes are capped"),
    "verified": N_("Each write is read back"),
    "origins": N_("Only the allowed sites are open"),
}
EVENTS = {"webhook": N_("Webhook"), "file": N_("File changes"), "rss": N_("Feed"), "webpage": N_("Page changes")}
TRIGGERS = {"manual": N_("Started by hand"), "schedule": N_("On schedule"), **EVENTS}
TRIGGERS |= {"message": N_("In a conversation"), "mail": N_("Woken by its team"), "host": N_("Started by its host")}
TRIGGERS |= {"demonstration": N_("Shown by you"), "decision": N_("Your decisions")}
DELIVERIES = {
    "waiting": Label(N_("Queued"), "info"),
    "started": Label(N_("Ran"), "good"),
    "filtered": Label(N_("Filtered out")),
    "ignored": Label(N_("Ignored")),
    "refused": WRITES["refused"],
    "discarded": Label(N_("Discarded")),
}
SENDINGS = {
    "waiting": Label(N_("Will be tried again"), "warn"),
    "sent": Label(N_("Sent"), "good"),
    "failed": WRITES["failed"],
}
CHANNELS = {
    "email": N_("Email"),
    "wecom": N_("WeCom"),
    "dingtalk": N_("DingTalk"),
    "feishu": N_("Feishu"),
    "webhook": N_("Webhook"),
    "other": N_("Other"),
}
SERVERS = {
    "missing": Label(N_("Not installed"), "warn"),
    "needs_consent": Label(N_("Needs your consent"), "warn"),
    "allowed": Label(N_("Allowed"), "good"),
}
NEEDS = {
    "shell": N_("It runs shell commands, and has no shell."),
    "network": N_("Its commands need the network, and may need a token as a variable."),
    "folder": N_("It watches a folder that you have not allowed:"),
    "search": N_("It searches the web, and no search provider is set."),
    "channel": N_("It notifies through a channel that is not set up."),
    "mcp": N_("It needs your consent to an MCP server:"),
    "skill": N_("It needs a skill that its workspace lacks:"),
}
QUESTIONS = {
    "decider": N_("asks"),
    "login": N_("needs you to sign in"),
    "code": N_("needs a code to sign in"),
    "approval": N_("needs your approval"),
    "doubt": N_("needs you to check a write"),
}
COORDINATIONS = {
    "free": Label(N_("Free mode"), "outline", N_("Members can talk to each other directly.")),
    "managed": Label(
        N_("Managed mode"),
        "outline",
        N_("The lead assigns tasks and reviews results, and members talk along the reporting lines."),
    ),
}
ESCALATIONS = {
    "lead": Label(N_("Work it out within the team first"), meaning=N_("The lead answers, or passes the question on.")),
    "owner": Label(N_("Notify me directly"), meaning=N_("Every question comes to you.")),
}
OTHERS_MAY = {
    "read": Label(N_("Read only"), "outline", N_("It changes nothing, and uses no browser, shell or outside service.")),
    "write_files": Label(N_("Read and write files"), "outline", N_("It may also write files in its workspace.")),
    "everything": Label(N_("Everything it can normally do"), "solid", N_("Its mode and policy still hold.")),
}
PRESENCE = {True: Label(N_("Online"), "good"), False: Label(N_("Offline"))}
JOINED = Label(N_("Joined"), "info")
WAITS_ELSEWHERE = Label(N_("Waiting for its owner"), "warn")
LEAD = Label(N_("Lead"), "info")
MEMBER = Label(N_("Member"), "info")
UNREAD = {"queued": STATUSES["queued"], "dropped": Label(N_("Stopped before it was read"), "warn")}
RECORDING = Label(N_("Recording"), "bad")
OPERATING = N_("It may create, change and run Digital Humans. Whatever lets one do more waits for your click.")
PROPOSALS = {
    "change": N_("Change {name}?"),
    "delete": N_("Delete {name}?"),
    "answer": N_("Give {name} this answer?"),
    "install": N_("Install {name}?"),
    "update": N_("Replace the package of {name}?"),
    "lesson": N_("Give {name} this lesson?"),
}
SHOWN = {"open": N_("You opened"), "fill": N_("You filled in"), "press_key": N_("You pressed")}
SHOWN |= dict.fromkeys(("click", "double_click", "hover", "other"), N_("You clicked"))
SHOWN |= {"handle_dialog": N_("You answered")}
SEATS = {
    "idle": Label(N_("Idle")),
    "queued": STATUSES["queued"],
    "working": Label(N_("Working"), "busy"),
    "waiting": STATES["waiting"],
    "left": Label(N_("Left the team")),
}
TASKS = {
    "pending": Label(N_("Pending")),
    "in_progress": Label(N_("In progress"), "info"),
    "done": Label(N_("Done"), "good"),
    "rejected": Label(N_("Rejected"), "bad"),
    "blocked": Label(N_("Blocked"), "warn"),
}
IN_REVIEW = Label(N_("In review"), "info")
MAIL = {"task": Label(N_("Task")), "check": Label(N_("Periodic check")), "question": Label(N_("Question"), "warn")}
OUTPUTS = {"finding": N_("Finding"), "result": N_("Result"), "report": N_("Report")}
SCOPES = {
    "read": N_("See everything"),
    "run": N_("Start and stop runs"),
    "answer": N_("Answer questions"),
    "operate": N_("Make safe changes, and propose the rest"),
    "manage": N_("Do everything"),
}
TOOLS = {
    "browser": N_("Browser"),
    "files": N_("Workspace files"),
    "memory": N_("Memory"),
    "web": N_("Public pages and search"),
}
OUTCOMES = {"done": Label(N_("Done"), "good"), "refused": WRITES["refused"], "unknown": Label(N_("Unknown"))}


_CHOICES = (N_("Yes"), N_("No"), N_("Not now"), N_("Always"), N_("Yes, it went through"), N_("No, it did not"))
_LOGIN_CHOICES = (N_("I have signed in"), N_("Go on without signing in"))
_LEAVE_IT = N_("Leave it")


_OPERATIONS = (N_("Approve"), N_("Reject"))


def headline_of(write: Write) -> str:
    """A script's params name what it does in English, whatever the site's language."""
    return write.headline.replace(write.label, _(write.label), 1) if write.label in _OPERATIONS else write.headline


def answer_of(answer: Answer) -> str:
    parts = [text for it in (answer, *answer.answers) for text in (choice(it.choice or ""), it.text)]
    return "; ".join(filter(None, parts))


def choice(answer: str) -> str:
    """The choices of Deskhand's own questions are part of the API, and so are their own codes."""
    return _(answer) if answer in (*_CHOICES, *_LOGIN_CHOICES, _LEAVE_IT, *_OPERATIONS) else answer
