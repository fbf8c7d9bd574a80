"""A progress bar on stderr that appears only once a run has taken some time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_DELAY = 1.5  # seconds


@contextmanager
def progress_bar(percent_done: Callable[[], float], describe: Callable[[], str] | None = None) -> Iterator[None]:
    """`percent_done` tells how far the current query is, or is negative when that is unknown.

    `describe` gives the text beside the bar. By default, that counts the passes over the data.
    """
    finished = threading.Event()

    def draw() -> None:
        if finished.wait(_DELAY):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task, step, before = bar.add_task("", total=100), 1, 0.0
            while not finished.wait(0.1):
                if (done := percent_done()) >= 0:
                    step, before = step + (done < before), done
                bar.update(
                    task, completed=min(before, 99), description=describe() if describe else f"Reading, pass {step}"
                )

    thread = threading.Thread(target=draw, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
