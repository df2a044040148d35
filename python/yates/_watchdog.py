"""A limit on the wait for each message, which grpcio's blocking streams lack."""

import threading
import time
from collections.abc import Callable

# How often the thread looks at the clock.
_TICK = 0.05


class Watchdog:
    """Calls ``act`` from a thread of its own once a wait has lasted too long."""

    def __init__(self, act: Callable[[], object], limit: float) -> None:
        self.has_fired = False
        self._act = act
        self._ended = threading.Event()
        self.watch(limit)

    def watch(self, limit: float) -> None:
        """A wait begins."""
        self._began = time.monotonic()
        self._limit = limit

    def rest(self) -> None:
        """The wait is over, and the caller may take any time."""
        self._limit = float("inf")

    def waited(self) -> float:
        """The length of the last wait."""
        return time.monotonic() - self._began

    def __enter__(self) -> "Watchdog":
        threading.Thread(target=self._run, name="yates-watchdog", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()

    def _run(self) -> None:
        while not self._ended.wait(_TICK):
            # The limit is read first, so that it never meets the start of an earlier wait.
            if self._limit <= time.monotonic() - self._began:
                self.has_fired = True
                self._act()
                return
