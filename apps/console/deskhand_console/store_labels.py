"""What the console calls the Store's states and kinds."""

from deskhand_console.labels import Label
from deskhand_console.language import N_

CATEGORIES = {
    "shopping": N_("Shopping"),
    "news": N_("News"),
    "content": N_("Content"),
    "dev-tools": N_("Developer tools"),
    "productivity": N_("Productivity"),
    "data": N_("Data"),
    "social": N_("Social"),
    "other": N_("Other"),
}
TYPES = {"skill": Label(N_("Skill"), "outline"), "mcp": Label(N_("MCP server"), "outline")}
STANDINGS = {
    "pending": Label(N_("Awaiting review"), "info"),
    "approved": Label(N_("Approved"), "good"),
    "listed": Label(N_("Listed"), "good"),
    "rejected": Label(N_("Rejected"), "bad"),
    "unpublished": Label(N_("Unpublished")),
    "taken_down": Label(N_("Taken down"), "bad"),
}
SEVERITIES = {"fail": Label(N_("Failure"), "bad"), "warn": Label(N_("Warning"), "warn"), "pass": Label(N_("Note"))}
CHANGES = {
    "added": Label(N_("New"), "good"),
    "changed": Label(N_("Changed"), "info"),
    "removed": Label(N_("Removed"), "bad"),
    "same": Label(N_("Unchanged")),
}
DISCLOSURES = {
    "key": Label(N_("Key"), "bad"),
    "address": Label(N_("Address"), "warn"),
    "name": Label(N_("Name"), "info"),
    "unread": Label(N_("Not searched")),
}
CHECKSUMS = {
    "verified": Label(N_("Checksum verified"), "good"),
    "unverifiable": Label(
        N_("Checksum not verified"),
        "warn",
        N_("The files do not match the store's checksum. It may cover files that the spec does not list."),
    ),
    "absent": Label(N_("Checksum not verified"), "warn", N_("The store gives no checksum.")),
}
POWERS = {
    "any_site": Label(N_("Open any public site"), "warn"),
    "origin": Label(N_("Open")),
    "any_write": Label(N_("Send any write, in the mode Act. It declares no actions."), "warn"),
    "action": Label(N_("Write with")),
    "read": Label(N_("Send as a read, even in a rehearsal"), "warn"),
    "sends": Label(N_("A script sends to")),
    "shell": Label(N_("Run shell commands, if you grant it the shell"), "warn"),
    "mcp": Label(N_("Use the MCP server"), "warn"),
    "trigger": Label(N_("Start by itself")),
}
