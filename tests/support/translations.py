"""The messages that the console's source and templates ask to have translated."""

from pathlib import Path

from babel.messages.extract import extract_from_dir

import deskhand_console

CONSOLE = Path(deskhand_console.__file__).parent


def messages():
    found = extract_from_dir(
        CONSOLE,
        [("**.py", "python"), ("**.html", "jinja2")],
        {"**.html": {"silent": "false"}},
        keywords={"_": None, "N_": None, "ngettext": (1, 2)},
    )
    return list(dict.fromkeys(message if isinstance(message, str) else message[0] for _, _, message, *_ in found))
