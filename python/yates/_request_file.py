"""The request as Arrow's metadata carries it. The command writes the same text into Parquet."""

import json
from typing import Any

from ._native import without_keys

# More labels than these would make a schema that every reader is slow to open.
_MAX_STRATA_LABELS = 1_000_000

# Proto's JSON has these in quotes, and of all fields only the second kind states a 0.
_WIDE = {"seed", "stream", "start", "count", "end"}
_OPTIONAL = {"seed", "count", "end"}


def request_metadata(fields: dict[str, Any]) -> dict[str, str]:
    """``fields`` are a table's, with the range. For a key, the file has only the commitment."""
    if len(fields.get("strata") or ()) > _MAX_STRATA_LABELS:
        return {}
    request = _message({name: value for name, value in fields.items() if name not in ("key", "salt")})
    file = {"yates": 2, "permute" if "size" in fields else "deal": request}
    if "key" in fields:
        request["algorithm"] = "ALGORITHM_CHACHA20_V2"
        file["commitment"] = fields["key"].commitment
    return {
        "yates": without_keys(json.dumps(file, ensure_ascii=False, separators=(",", ":"), sort_keys=True))
    }


def _message(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _member(name, value)
        for name, value in fields.items()
        if value or (value == 0 and name in _OPTIONAL)
    }


def _member(name: str, value: Any) -> Any:
    match name:
        case "hands":
            return [_message({"name": hand, "size": size}) for hand, size in value]
        case "deck":
            return [_message({"name": card, "copies": copies}) for card, copies in value]
        case "give" | "ranges":
            return dict(value)
    return str(value) if name in _WIDE else value
