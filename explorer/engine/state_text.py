"""A state as JSON that is easy to edit by hand."""

import json
import re
from typing import Any

from explorer.guest.state import State
from explorer.guest.state_file import state_to_json

_HEX = ("address", "handle", "user_data", "registers", "copy_registers")


def state_text(state: State) -> str:
    """A list of numbers on one line, and addresses and registers in hexadecimal."""

    def readable(item: Any, key: str = "") -> Any:
        if isinstance(item, dict):
            return {
                name: readable(each, key if key in _HEX else name) for name, each in item.items()
            }
        if isinstance(item, list):
            return [readable(each, key) for each in item]
        return hex(item) if key in _HEX and isinstance(item, int) else item

    text = json.dumps(readable(state_to_json(state)), indent=2)
    return re.sub(r"\[[^][{}]*\]", lambda flat: json.dumps(json.loads(flat[0])), text)
