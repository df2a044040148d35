"""Fast, fair and reproducible permutations and card deals as numpy arrays.

Row ``i`` depends only on the request and on ``i``, never on threads, batches or workers:

>>> import yates
>>> yates.Permutations(5, seed=1)[0:2].tolist()
[[4, 1, 2, 0, 3], [3, 0, 4, 2, 1]]

Rows from a seed are predictable. Deals without one are secret, and so is any table with a ``key``.
"""

from ._deals import Deals, Matches, card_names
from ._native import Key, new_key
from ._permutations import Permutations
from ._server import Server
from ._stats import LinearTestResult, PermutationTestResult, linear_test, permutation_test
from ._tally import Average, Frequency, Tally

__all__ = [
    "Average",
    "Deals",
    "Frequency",
    "Key",
    "LinearTestResult",
    "Matches",
    "PermutationTestResult",
    "Permutations",
    "Server",
    "Tally",
    "card_names",
    "linear_test",
    "new_key",
    "permutation_test",
]
