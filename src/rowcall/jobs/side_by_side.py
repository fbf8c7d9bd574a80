"""Works on several tables at once, within one budget of memory, threads and connections."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from typing import Any, TypeVar

import rowcall.engines as engines
from rowcall.base.errors import SuiteError
from rowcall.base.interrupts import Workers
from rowcall.engines.progress import progress_bar
from rowcall.engines.settings import EngineSettings

A = TypeVar("A")
T = TypeVar("T")

_USUAL_JOBS = 4
_LEAST_SHARE = 256 * 10**6  # bytes. With less than this for each, fewer tables are worked on at once


def side_by_side(
    work: Callable[[A, EngineSettings], T], items: Sequence[A], settings: EngineSettings, jobs: int | None, noun: str
) -> list[T]:
    """The results in order. Each item is given its share of the settings, and may open one connection to a database."""
    if jobs is not None and jobs < 1:
        raise SuiteError('"jobs" must be at least 1')
    if len(items) < 2:
        return [work(item, settings) for item in items]
    # Spark spreads one table over the cluster itself.
    at_once = 1 if settings.wants_spark else min(jobs or _USUAL_JOBS, len(items), settings.threads or len(items))
    at_once = max(1, min(at_once, settings.memory_bytes // _LEAST_SHARE))
    threads = settings.threads and settings.threads // at_once
    share = settings.replace(memory=f"{settings.memory_bytes // at_once}B", threads=threads, progress=False)
    finished, lock = 0, threading.Lock()
    spares: list[Any] = []

    def counted(item: A) -> T:
        nonlocal finished
        with engines.reusing(spares):
            result = work(item, share)
        with lock:
            finished += 1
        return result

    bar = progress_bar(lambda: 100 * finished / len(items), lambda: f"{finished:,} of {len(items):,} {noun}s")
    with bar if settings.progress else nullcontext():
        return list(map(counted, items)) if at_once == 1 else _in_threads(counted, items, at_once)


def _in_threads(work: Callable[[A], T], items: Sequence[A], threads: int) -> list[T]:
    workers = Workers()
    with ThreadPoolExecutor(threads, initializer=workers.add_this_thread) as pool:
        try:
            futures = [pool.submit(work, item) for item in items]
            for future in as_completed(futures):
                future.result()
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            workers.interrupt()
            raise
    return [future.result() for future in futures]
