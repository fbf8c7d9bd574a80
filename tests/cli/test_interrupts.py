"""SIGTERM ends a run, whatever it is waiting for, and leaves nothing behind."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

ENDLESS = "sql: {query: 'select max(id) from range(1000000000000000)', above: 0}"
STUCK_WHILE_WRITING = """\
import threading
from contextlib import suppress
from pathlib import Path

from rowcall.base.tempfolders import temporary_folder
from rowcall.sources import storage

with temporary_folder(), storage.writing("out/rows.csv") as draft:
    Path(draft).write_text("half")
    while True:  # as native code does, it takes no notice of signals
        with suppress(KeyboardInterrupt):
            threading.Event().wait()
"""


@contextmanager
def terminated(*args):
    """The command runs during the block. After SIGTERM it must say so, and leave no temporary file."""
    Path("temp").mkdir()
    command, env = [sys.executable, "-m", "rowcall", *args], os.environ | {"TMPDIR": os.path.abspath("temp")}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
            process.terminate()
            assert process.wait(60) == 130
            assert "rowcall: interrupted" in process.stderr.read()
        finally:
            process.kill()
    assert not os.listdir("temp")


def test_a_project_whose_threads_wait_for_a_silent_server_or_an_endless_query(cli):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        database = f"postgresql://nobody@127.0.0.1:{silent.getsockname()[1]}/shop?connect_timeout=600"
        Path("rowcall.yaml").write_text("history: past")
        Path("a.yaml").write_text(f"data: {database}#orders\nchecks: [not_null: id]")
        Path("b.yaml").write_text(f"data: b.csv\nchecks: [{ENDLESS}]")
        Path("b.csv").write_text("id\n1\n")
        with terminated("check", "--memory", "2GB"):
            connection, _ = silent.accept()
        connection.close()
    assert not Path("past").exists()


def test_a_run_that_is_stuck_leaves_no_half_written_file(cli):
    Path("stuck.py").write_text(STUCK_WHILE_WRITING)
    with terminated("check", "--kinds", "stuck.py") as process:
        while process.poll() is None and not any(file.read_text() for file in Path("out").glob("*")):
            time.sleep(0.05)
    assert not os.listdir("out")
