"""The program that handles one file: an order as a line of JSON, and then the file, on its standard input.

It writes the result, and ends with 0. For a bad file it writes the cause, and ends with 3.
"""

import json
import resource
import sys
from contextlib import suppress
from importlib import import_module

from deskhand_runner.platform.documents.kinds import kind_of
from deskhand_runner.platform.documents.orders import BadFile, Contents, Reading, Writing


def read(wanted: Reading, data: bytes) -> bytes:
    kind = kind_of(data, wanted.suffix)
    if wanted.as_rows and kind not in ("xlsx", "xls", "text"):
        raise BadFile("has no rows: it is no spreadsheet.")
    # Each library takes a while to load.
    contents: Contents = import_module(f"{__package__}.read_{kind}").read(data, wanted)
    contents.total = contents.total or len(contents.rows or contents.lines)
    part = slice(wanted.offset, wanted.offset + wanted.limit)
    contents.lines, contents.rows = contents.lines[part], contents.rows[part]
    return json.dumps(vars(contents)).encode()


def write(wanted: Writing) -> bytes:
    module = "write_docx" if wanted.suffix == ".docx" else "write_sheets"
    data: bytes = import_module(f"{__package__}.{module}").write(wanted)
    return data


def main(task: str, memory: str, seconds: str) -> int:
    # The time limit also ends one whose server has died.
    for limit, most in ((resource.RLIMIT_DATA, int(memory)), (resource.RLIMIT_CPU, int(seconds) + 1)):
        with suppress(ValueError):  # It is lower already.
            resource.setrlimit(limit, (most, most))
    order, output = json.loads(sys.stdin.buffer.readline()), sys.stdout.buffer
    try:
        output.write(read(Reading(**order), sys.stdin.buffer.read()) if task == "Reading" else write(Writing(**order)))
        return 0
    except BadFile as fault:
        why = str(fault)
    except MemoryError:
        raise
    except Exception as error:
        why = f"is broken, or cut short: {str(error)[:200] or type(error).__name__}"
    output.write(why.encode(errors="replace"))
    return 3


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
