"""Results that earlier releases pickled. Their figures load, but the code that replayed them is gone."""

import sys
from types import ModuleType
from typing import NoReturn

from .interval import Interval
from .linear_result import LinearTestResult
from .permutation_result import PermutationTestResult

_OLD_MODULES = """counting design formulas function intervals layouts named permutation_test rearrangements
    result linear linear._formulas linear._interval linear._result"""
_KEPT = {each.__name__: each for each in (Interval, LinearTestResult, PermutationTestResult)}


class Retired:
    """It stands for any part of such a result that only the replay needed."""

    def interval(self, level: float) -> NoReturn:
        raise ValueError("this result was stored by an earlier release: run the test again for its interval")


class _OldModule(ModuleType):
    def __getattr__(self, name: str) -> type:
        if not name[0].isupper():
            raise AttributeError(name)
        return _KEPT.get(name, Retired)


def register_old_modules() -> None:
    for name in _OLD_MODULES.split():
        sys.modules[f"yates._{name}"] = _OldModule(f"yates._{name}")
