"""What it takes to bring a page back to where a write was held: its address, its steps, and the answers that they got.

A run that waits for the owner, or signs in again, loses its page. Afterwards the steps are taken again, and a write
that one of them had already sent is given its saved answer instead of being sent twice.
"""

from collections import Counter

import httpx

from deskhand_browser.network.answers import Answer
from deskhand_browser.storage.saved_steps import History, SavedAnswer, TakenStep
from deskhand_contracts.writes import JournalEntry

# Past these, the page is opened at its latest address, and only what comes after is taken again.
MOST_STEPS = 60
MOST_ANSWER_BYTES = 2_000_000

KEPT_OF_A_CALL = {"by_model", "is_model_code", "holds_secret"}
UID_ARGUMENTS = ("uid", "drag_to")


class Replay:
    def __init__(self) -> None:
        self.to_save: History | None = None
        """As it was when a write was held for a question."""
        self.is_restoring = False
        self._saved: History | None = None
        self._histories: dict[object, History] = {}
        self._latest = History()
        self._expects_an_answer_as_page: set[object] = set()

    def use(self, saved: History | None) -> None:
        self._saved = saved

    def note_page(self, tab: object, url: str) -> None:
        if tab in self._expects_an_answer_as_page:  # Only the steps that led to it can bring it back.
            self._expects_an_answer_as_page.remove(tab)
        else:
            self._histories[tab] = History(url=url if url.startswith("http") else None)

    def note_step(self, tab: object, url: str, step: TakenStep) -> None:
        if tab not in self._histories or len(self._histories[tab].steps) >= MOST_STEPS:
            self.note_page(tab, url)
        self._latest = self._histories[tab]
        self._latest.steps.append(step)
        self._latest.sent_by_last_step = Counter()

    def note_answer(self, tab: object, entry: JournalEntry, answer: Answer, *, is_a_page: bool) -> None:
        if entry.background or answer.status >= 500:
            return
        if is_a_page and not 300 <= answer.status < 400 and answer.status != 204:
            self._expects_an_answer_as_page.add(tab)
        self._latest.sent_by_last_step[entry.fingerprint] += 1
        answers = self._latest.answers
        if sum(len(it.body) for it in answers.values()) + len(answer.body) <= MOST_ANSWER_BYTES:
            # Its cookies were set the first time, and the site may have renewed them since.
            headers = [(name, value) for name, value in answer.headers.multi_items() if name != "set-cookie"]
            answers[entry.fingerprint] = SavedAnswer(status=answer.status, headers=headers, body=answer.body)

    def note_asked(self, entry: JournalEntry) -> None:
        self.to_save = self.to_save or self._latest.model_copy(update={"steps": [*self._latest.steps], "asked": set()})
        self.to_save.asked.add(entry.fingerprint)

    def history_before_the_answers(self, call_id: str) -> History | None:
        """If this call took the latest step: the way back to it, as if nothing that it sent had been answered."""
        latest = self._latest
        if not latest.steps or latest.steps[-1].call_id != call_id:
            return None
        answers = {sent: answer for sent, answer in latest.answers.items() if not latest.sent_by_last_step[sent]}
        return History(url=latest.url, steps=[*latest.steps], answers=answers)

    def keeps_back(self, entry: JournalEntry) -> bool:
        """While earlier steps are taken again, nothing that they send is new work, except what was asked about."""
        is_asked = self._saved and entry.fingerprint in self._saved.asked
        return self.is_restoring and not (entry.background or is_asked)

    def saved_answer(self, entry: JournalEntry) -> Answer | None:
        if self._saved is None or entry.background or entry.fingerprint not in self._saved.answers:
            return None
        # What the last step sends beyond what it had sent is the ledger's to judge.
        had_sent, has_sent = (it.sent_by_last_step[entry.fingerprint] for it in (self._saved, self._latest))
        if not self.is_restoring and has_sent >= had_sent:
            return None
        saved = self._saved.answers[entry.fingerprint]
        return Answer(status=saved.status, phrase="", headers=httpx.Headers(saved.headers), body=saved.body)

    def forget(self, tab: object) -> None:
        self._histories.pop(tab, None)
