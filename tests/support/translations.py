"""The messages that the console's source and templates ask to have translated."""

from pathlib import Path

from babel.messages.extract import extract_from_dir

import deskhand_console
from deskhand_sentences.catalogue import Say

CONSOLE = Path(deskhand_console.__file__).parent


def messages():
    found = extract_from_dir(
        CONSOLE,
        [("**.py", "python"), ("**.html", "jinja2")],
        {"**.html": {"silent": "false"}},
        keywords={"_": None, "N_": None, "ngettext": (1, 2)},
    )
    own = [message if isinstance(message, str) else message[0] for _, _, message, *_ in found]
    return list(dict.fromkeys([*own, *(sentence.value for sentence in Say)]))
