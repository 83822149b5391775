"""The API speaks English. Its most frequent sentences are translated here, wherever they stand in a text."""

import re
from functools import cache

from deskhand_console.language import N_, _, catalogue, current_language

SENTENCES = (
    # Why a run ended.
    N_("Stopped by the owner."),
    N_("The run reached its deadline of {0} min, and was stopped."),
    N_("Its question expired: there was no answer within {0} h."),
    N_("The routine failed: "),
    N_("This run needs a model"),
    N_(", but no model is set. "),
    N_("Set one under Model in the console, with `deskhand model PROVIDER:NAME`, or as DESKHAND_MODEL."),
    N_("The model never called report_to_user, although it was reminded twice."),
    N_("The model repeated the same call ({0}) {1} times, so the run was stopped."),
    N_(" of its writes failed, could not be confirmed, or were allowed and not sent."),
    N_("A scheduled run was skipped: "),
    N_(" scheduled runs were skipped: "),
    N_(" cannot start: "),
    N_("waits for your answer to a question"),
    N_("is still going"),
    N_("these required settings are missing: "),
    N_("it requires these MCP servers, which are missing or lack your consent: "),
    N_("Its budget of {0} a day is used up. It starts no run until tomorrow, unless you raise the budget."),
    N_("It asks first, because it was restored from a backup and its ledger lacks what it wrote after {0}. "),
    N_("Check that in the system, and then set its mode again."),
    N_("It had not ended when the backup was made. It may have done more since, so it was not resumed."),
    N_("Paused after {0} failures in a row. The last: "),
    N_("Something went wrong in Deskhand. Its log has the details."),
    N_("Something went wrong in Deskhand ({0}). Its log has the details."),
    N_("The run was cut off too often. The server's log may say by what."),
    # Sites that nobody has named.
    N_("May it search the web?"),
    N_("May it send its own words to this site? "),
    N_("It holds a login or a secret, and could give away what it has read. Your answer also holds for later runs."),
    # Triggers and notifications.
    N_("It waits, because "),
    N_("it is paused."),
    N_("The filter {0} does not hold: it is "),
    N_("Its own run made this change."),
    N_("The owner discarded it."),
    N_("A hook of {0} has the same path. A delivery goes to each whose secret fits."),
    N_("The feed answered HTTP {0}."),
    N_("The page answered HTTP {0}."),
    N_("The signature is missing or wrong. "),
    # Stores.
    N_("The store '{0}'"),
    N_(" cannot be reached at "),
    N_("It requires the skill '{0}', which this store does not list."),
    N_("The files of {0} do not match the store's checksum. They were changed or damaged."),
    N_("The store already has {0}, and a version never changes. Raise the version."),
    N_("The slug {0} belongs to another publisher. Choose another store.slug."),
    N_("The address of a Deskhand's store ends in /store."),
    # Teams.
    N_("A team needs a model. "),
    N_("Add at least one member, or let AI build the team"),
    N_("AI could not propose members. Make the goal more specific: say what it should produce, and in which stages."),
    N_("A run begins, on the team's goal:"),
    N_("Started by the owner."),
    N_("The owner's input for this run:"),
    N_("The run reached its limit of {0} messages."),
    N_("The run reached its limit of {0} chained replies with neither the lead nor a person stepping in."),
    N_("The run reached its deadline of {0} h, and was stopped."),
    N_("All members were idle, and the lead did not call team_complete although it was reminded."),
    N_("All are idle until a periodic check is due."),
    N_("Waiting for your answer: "),
    N_("The lead cannot change during a run. Pause the team first."),
    N_("it is paused, so the team's scheduled runs are skipped"),
    N_("It waits for members on other computers."),
    N_("its owner suggests a duty, which teammates read only once you have adopted it"),
    N_("it is paused, so it does nothing for this team"),
    N_("Its host has removed this computer from the team, or has dissolved the team."),
    N_("It ended while this computer was away."),
    N_("The host does not answer at "),
    N_("The host says: "),
    N_("This invite has expired, was revoked, or was not copied whole. Ask for a new link."),
    N_("This computer is in that team already. To bring other members, leave it and join again."),
    # Conversations.
    N_("A conversation needs a model"),
    N_("It waits for your answer to a question. Answer that, or stop it."),
    N_("The owner added the folder {0} to the workspace."),
    N_("The owner confirmed the proposal about "),
    N_("The owner declined the proposal about "),
    N_("It has changed since this was proposed. Decline this, and ask again."),
    N_("its collaboration has not ended."),
    # Writes.
    N_("Read back from the system."),
    N_("The site answered HTTP {0}."),
    N_("No answer came."),
    N_("Nothing was sent."),
    N_("Reading back does not prove it."),
    N_("The script failed before it sent anything."),
    N_("Released by the owner."),
    N_("The owner says that it went through."),
    N_("The owner says that it did not go through."),
    N_("Refused: "),
    N_("only the declared actions may write"),
    N_("All of its writes were refused."),
    N_("It was begun, and its end was not seen."),
    N_("The owner said no. "),
    N_("The owner said not now. "),
    N_("The owner said no to this before "),
    N_("this item was acted on already "),
    N_("The very same was sent before ("),
    N_("An item that reads much the same was acted on before ("),
    N_("It is like a write that may have arrived ("),
    N_("It is like a write that you said no to ("),
    N_("The same request may have arrived before, and is not sent again."),
    N_("Taken again, the step sent something else."),
    N_("The site's answer does not say whether it worked: "),
    N_("The site answered with its sign-in page."),
    N_("It answered with an error: "),
    N_("Look in the system. Say no only if none of them did."),
    N_("Did these {0} go through?"),
    N_("the cap of {0} for one run is reached; leave the rest for the next run"),
    # Questions.
    N_("May it act on "),
    N_("May it act?"),
    N_("May it send this?"),
    N_("Did this go through? "),
    N_("Look in the system. It can be sent again only if you say no."),
    N_("I have signed in"),
    N_("Go on without signing in"),
    N_("Yes, it went through"),
    N_("No, it did not"),
    N_("This question has expired."),
    # Guarantees.
    N_("needs the mode 'rehearse' or 'ask'"),
    N_("needs actions with '{0}'"),
    N_("needs 'origins'"),
    N_("its shell or an MCP server can reach others"),
    # Refusals.
    N_("This token or link does not work. It may have expired, or been used or revoked."),
    N_("Too many failed sign-ins. Try again in {0} min."),
    N_("This needs the scope '{0}'."),
    N_("This sign-in has ended. Open a new one."),
    N_("The site has stored nothing yet, so you are not signed in."),
    N_("must be a number, such as 1200 or 0.5"),
    N_("must be an email address"),
    N_("must be an address that starts with http:// or https://"),
    N_("must not be empty"),
    N_("is required"),
    N_("Check the API key."),
    N_("Check the model's name, and its base URL, which often ends in /v1."),
    N_("Check that the model's server is running, and that the base URL is its address."),
    # Models.
    N_("Check the model's name, and that the model can call tools."),
    N_("Check the account's balance."),
    N_("The provider is limiting this key. Check the account's quota."),
    N_("Choose a model that can call tools, and check that its server has tool calls turned on."),
    N_("Give the model a larger context, or choose another."),
    N_("A key from mainland China needs the base URL "),
    N_("An Azure model needs a base URL: its resource's endpoint, as the Azure portal shows it."),
    N_("The model {0} answered, but did not call the tool that it was asked to call."),
    N_("The reply of the model {0} was cut off at its limit on length."),
    N_("The reply of the model {0} was refused or stopped by a content filter: "),
    N_("The request to the model {0} was refused by a content filter: "),
    N_("The server of the model {0} cut the prompt to {1} tokens. "),
    N_(
        "Give the model a larger context on its server: for Ollama, set OLLAMA_CONTEXT_LENGTH to 64000 and restart it. "
    ),
    N_("If it cannot have that much, set DESKHAND_MODEL_CONTEXT_TOKENS to what it has."),
    N_("[The reply was cut off here, at the model's limit on length.]"),
)
_REHEARSAL = N_(" (rehearsal)")
_TITLE_ENDINGS = (
    *(N_(" finished"), N_(" failed"), N_(" was paused"), N_(" has a question"), N_(" needs you to sign in")),
    *(N_(" needs your approval"), N_(" needs you to check a write"), N_(" has a trigger that does not work")),
    N_(" runs a version that was taken down"),
    N_(" has a proposal"),
    N_(" asks first after a restore"),
    N_(" has reached its daily budget"),
)


def said_in_a_title(title: str) -> str:
    """A notification's title is a name and an ending. Elsewhere, those words may be anybody's."""
    words, is_rehearsal = title.removesuffix(_REHEARSAL), title.endswith(_REHEARSAL)
    ending = next(filter(words.endswith, _TITLE_ENDINGS), "")
    return words.removesuffix(ending) + (ending and _(ending)) + _(_REHEARSAL) * is_rehearsal


def said(text: str | None, *, keep_code: bool = False) -> str:
    """With `keep_code`, what stands between backticks is left exactly as it is: it may be a request to approve."""
    parts = re.split(r"(`[^`]*`)", text or "") if keep_code else [text or ""]
    for pattern, translation in _patterns(current_language.get()):
        parts[::2] = [pattern.sub(translation, part) for part in parts[::2]]
    return "".join(parts)


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], str]]:
    known = catalogue(language)
    return [
        (
            re.compile("(.{1,100}?)".join(map(re.escape, re.split(r"{\d}", sentence)))),
            known[sentence].format(r"\g<1>", r"\g<2>"),
        )
        for sentence in SENTENCES
        if sentence in known
    ]
