"""The permutation tests. Tables here are observations × columns."""

from . import stored
from .linear_result import LinearTestResult
from .linear_test import linear_test
from .permutation_result import PermutationTestResult
from .permutation_test import permutation_test

__all__ = ["LinearTestResult", "PermutationTestResult", "linear_test", "permutation_test"]

stored.register_old_modules()
