"""Lets Ctrl-C stop a query. Native code, such as DuckDB or a database's driver, may ignore signals for minutes."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_thread = threading.local()


class Workers:
    """Threads that stop when the main thread is interrupted, since signals reach only that one."""

    def __init__(self) -> None:
        self._interrupted, self._lock = threading.Event(), threading.Lock()
        self._stops: list[Callable[[], object]] = []

    def add_this_thread(self) -> None:
        _thread.workers = self

    def interrupt(self) -> None:
        with self._lock:
            self._interrupted.set()
            stopping = [threading.Thread(target=stop) for stop in self._stops]  # one slow server holds up no other
            for thread in stopping:
                thread.start()
            for thread in stopping:
                thread.join()

    @contextmanager
    def stopping(self, stop: Callable[[], object]) -> Iterator[threading.Event]:
        with self._lock:
            if self._interrupted.is_set():
                raise KeyboardInterrupt
            self._stops.append(stop)
        try:
            yield self._interrupted
        finally:
            with self._lock:
                self._stops.remove(stop)


def _interrupts(handler: object) -> bool:
    """Whether it raises KeyboardInterrupt. A Spark session puts in a handler of its own that does."""
    return handler is signal.default_int_handler or getattr(handler, "__module__", "").startswith("pyspark.")


@contextmanager
def on_interrupt(stop: Callable[[], object]) -> Iterator[threading.Event]:
    """Call `stop`, from another thread, as soon as a signal arrives that Python turns into KeyboardInterrupt.

    The event is set from then on.
    """
    if threading.current_thread() is not threading.main_thread():
        with getattr(_thread, "workers", Workers()).stopping(stop) as event:
            yield event
        return
    interrupted = threading.Event()
    stopping = {number for number in (signal.SIGINT, signal.SIGTERM) if _interrupts(signal.getsignal(number))}
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    before = signal.set_wakeup_fd(writing)

    def watch() -> None:
        while arrived := os.read(reading, 64):
            with suppress(OSError):
                os.write(before, arrived)  # an outer block or an event loop may be waiting for these
            if stopping.intersection(arrived):
                interrupted.set()
                stop()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield interrupted
    finally:
        signal.set_wakeup_fd(before)
        os.close(writing)
        watcher.join()
        os.close(reading)
