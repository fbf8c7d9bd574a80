"""Lets Ctrl-C stop a query. Native code, such as DuckDB or a database's driver, may ignore signals for minutes."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def on_interrupt(stop: Callable[[], object]) -> Iterator[threading.Event]:
    """Call `stop`, from another thread, as soon as a signal arrives that Python turns into KeyboardInterrupt.

    The event is set from then on.
    """
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return
    stopping = {
        number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is signal.default_int_handler
    }
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    before = signal.set_wakeup_fd(writing)

    def watch() -> None:
        while arrived := os.read(reading, 64):
            if stopping.intersection(arrived):
                interrupted.set()
                stop()
            with suppress(OSError):
                os.write(before, arrived)  # an event loop may have been waiting for these

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield interrupted
    finally:
        signal.set_wakeup_fd(before)
        os.close(writing)
        watcher.join()
        os.close(reading)
