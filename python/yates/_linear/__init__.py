"""Permutation tests of linear models. ``_test.py`` has the call, and shows how the other files fit."""
