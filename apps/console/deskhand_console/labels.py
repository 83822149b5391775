"""What the console calls the API's states and kinds. A tone picks a badge's colour."""

from typing import NamedTuple

from deskhand_console.language import N_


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
NO_WRITES = Label(N_("None"))
NO_ACTIONS = N_(
    "No actions are declared, so any script or click may write, with no cap, and an item may be handled twice."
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
TRIGGERS = {"manual": N_("Started by hand"), "schedule": N_("On schedule")}
QUESTIONS = {
    "decider": N_("asks"),
    "login": N_("needs you to sign in"),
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
LEAD = Label(N_("Lead"), "info")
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
    "manage": N_("Do everything"),
}
TOOLS = {"browser": N_("Browser"), "files": N_("Workspace files"), "memory": N_("Memory")}
OUTCOMES = {"done": Label(N_("Done"), "good"), "refused": WRITES["refused"], "unknown": Label(N_("Unknown"))}
ACTIONS = {
    "add_member": N_("Added a member"),
    "add_publisher": N_("Made a publisher"),
    "add_sign_in_link": N_("Made a sign-in link"),
    "add_store": N_("Added a store"),
    "add_ticket": N_("Looked at a sign-in"),
    "add_token": N_("Made a token"),
    "add_workspace": N_("Made a workspace"),
    "allow_origin": N_("Opened a site"),
    "answer_question": N_("Answered a question"),
    "approve_submission": N_("Approved a submission"),
    "cancel_live_view": N_("Cancelled a sign-in"),
    "change_digital_human": N_("Changed settings"),
    "change_member": N_("Changed a member"),
    "change_memory": N_("Changed memory"),
    "change_store": N_("Changed a store"),
    "change_team": N_("Changed settings"),
    "change_team_limits": N_("Changed the limits for teams"),
    "clear_default_model": N_("Cleared the model"),
    "clear_memory": N_("Cleared memory"),
    "confirm_sign_in": N_("Confirmed what signing in needs"),
    "create_team": N_("Created a team"),
    "delete_digital_human": N_("Deleted a Digital Human"),
    "delete_file": N_("Deleted a file"),
    "delete_workspace": N_("Deleted a workspace"),
    "diagnose": N_("Checked the server"),
    "dissolve_team": N_("Dissolved a team"),
    "finish_live_view": N_("Saved a login"),
    "forget_login": N_("Forgot a login"),
    "import_digital_human": N_("Created a Digital Human"),
    "install_from_store": N_("Installed from a store"),
    "mark_as_read": N_("Marked a request as a read"),
    "open_live_view": N_("Opened a sign-in"),
    "pause_halo_team": N_("Stopped a run"),
    "pause_team": N_("Stopped a run"),
    "propose_members": N_("Had members proposed"),
    "put_file": N_("Saved a file"),
    "reject_submission": N_("Rejected a submission"),
    "release_write": N_("Released an item"),
    "relist": N_("Relisted a package"),
    "remove_member": N_("Removed a member"),
    "remove_store": N_("Removed a store"),
    "renew_publishers_token": N_("Renewed a publisher's token"),
    "respond_to_escalation": N_("Answered a question"),
    "revoke_publishers_token": N_("Revoked a publisher's token"),
    "revoke_token": N_("Revoked access"),
    "roll_back": N_("Rolled the package back"),
    "run_halo_team": N_("Started a run"),
    "save_login": N_("Saved a login"),
    "set_default_model": N_("Set the model"),
    "sign_in": N_("Signed in"),
    "sign_out": N_("Signed out"),
    "start_run": N_("Started a run"),
    "start_team_run": N_("Started a run"),
    "stop_check": N_("Stopped a periodic check"),
    "stop_run": N_("Stopped a run"),
    "submit_digital_human": N_("Submitted a package"),
    "submit_package": N_("Submitted a package"),
    "take_down_submission": N_("Took a package down"),
    "test_model": N_("Tested a model"),
    "trigger_app": N_("Started a run"),
    "try_script": N_("Tried a script"),
    "unpublish": N_("Unpublished a package"),
    "update_from_store": N_("Updated the package"),
    "update_package": N_("Updated the package"),
    "watch_run": N_("Watched a run"),
    "write_to_member": N_("Wrote to a member"),
}
