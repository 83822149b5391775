"""Where the `deskhand` command starts."""

import gc
import sys

COLLECT_AFTER_OBJECTS = 50_000


def main() -> None:
    # Before the imports: with Python's default, a quarter of a start is spent looking for garbage among them.
    gc.set_threshold(COLLECT_AFTER_OBJECTS)
    from deskhand_cli.main import command_line

    command_line(*sys.argv[1:2])(prog_name="deskhand")


if __name__ == "__main__":
    main()
