"""Starts a server's program, waits for it and stops it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path


class Absent(Exception):
    """This machine lacks a program that the server needs."""


def tool_folder(name):
    """Where `.ci/run` has the script `.ci/tools/NAME` install its tool."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "rowcall-tools", name)


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", *map(str, folders)]))
    if not found:
        raise Absent(f"{name} is not installed")
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def scratch(user=None):
    with tempfile.TemporaryDirectory(prefix="rowcall-server-") as folder:
        if user:
            shutil.chown(folder, user)
        yield Path(folder)


@contextmanager
def running(command, folder, ready, stop=subprocess.Popen.terminate, **options):
    """`ready` raises until the server answers."""
    with open(folder / "log", "wb") as log:
        server = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options)
    try:
        deadline = time.monotonic() + 240
        while True:
            try:
                ready()
                break
            except Exception as error:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(
                        f"{command[0]} did not start:\n{(folder / 'log').read_text()[-3000:]}"
                    ) from error
                time.sleep(0.1)
        yield server
    finally:
        stop(server)
        try:
            server.wait(30)
        except subprocess.TimeoutExpired:
            server.kill()
            server.wait()
