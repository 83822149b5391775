"""What the runtime adds to a model's request, and what a run with nothing to do costs."""

from contextlib import closing

from benchmarks.rig import Figure, deskhand, settings_for
from deskhand_contracts.common import compact_json
from tests.support.model import ScriptedModel, report
from tests.support.office import RunningOffice
from tests.support.packages import SPEC


def measure(folder, _):
    with (
        closing(RunningOffice()) as office,
        closing(ScriptedModel()) as model,
        deskhand(folder, **settings_for(model)) as owner,
    ):
        model.rule = lambda _: report()
        plain = owner.install()
        plain.run()
        owner.send("PATCH", f"{plain.path}/memory", {"set": {"seen": [1, 2]}})
        plain.run("Look again.")
        first, second = (compact_json([it.json["tools"], it.json["messages"]]) for it in model.requests)
        added = len(model.requests[0].body) - len(SPEC["system_prompt"])
        stable = next(n for n, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
        fixed = len(compact_json([model.requests[0].json["tools"], model.requests[0].json["messages"][:1]])) - 2
        yield Figure(
            "What the runtime adds to a model's request",
            f"{added:,} characters, of which the first {stable:,} are the same in the next run",
            "under 14,000, with a stable prefix",
            added < 14_000 and stable >= fixed,
        )

        sample = office.install_sample(owner, auto_approve=True)
        idle = [sample.run() for _ in range(2)][-1]
        assert idle["status"] == "skipped"
        tokens, requests = idle["usage"]["input_tokens"] + idle["usage"]["output_tokens"], len(model.requests) - 2
        yield Figure("A routine's run with nothing to do", f"{tokens} tokens", "0 tokens", tokens == requests == 0)
