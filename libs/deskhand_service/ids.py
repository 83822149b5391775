"""Ids that sort in the order in which they were made."""

import secrets
import time


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:013x}{secrets.token_hex(4)}"
