"""Writing on this machine keeps links, pipes, devices and permissions."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from rowcall.base.errors import RowcallError, SourceError
from rowcall.sources import storage


def put(location, text="new"):
    with storage.writing(str(location)) as draft:
        Path(draft).write_text(text)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old.csv").write_text("old")
    return tmp_path / "old.csv"


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o666])
def test_the_mode_lasts_through_writing_and_withdrawing(old, mode):
    old.chmod(mode)
    with storage.writing(str(old)) as draft:
        assert stat.S_IMODE(os.stat(draft).st_mode) == 0o600
    put(old)
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", mode)
    storage.withdraw(str(old))
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("", mode)


def test_a_plain_file_is_withdrawn_by_removing_it(old):
    storage.withdraw(str(old))
    assert list(old.parent.iterdir()) == []


def test_a_link_and_its_target_last(old):
    link = old.with_name("link.csv")
    link.symlink_to(old.name)
    put(link)
    assert link.is_symlink() and old.read_text() == "new"
    storage.withdraw(str(link))
    assert link.is_symlink() and old.read_text() == ""


def test_a_pipe_is_written_to_and_lasts(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")
    storage.withdraw(str(pipe))
    with ThreadPoolExecutor(1) as pool:
        read = pool.submit(pipe.read_text)
        put(pipe)
    assert read.result() == "new" and pipe.is_fifo()


@pytest.mark.parametrize(("name", "source"), [("pipe", "pipe"), ("pipe.csv", "pipe.csv"), ("in/pipe.csv", "in")])
def test_a_pipe_is_refused_as_a_source(cli, name, source):
    os.mkdir("in"), os.mkfifo(name)
    ran = cli("profile", source)
    assert ran.status == 2 and f"{name} is a pipe" in ran.err and "save its data to a file" in ran.err


def test_a_device_behind_a_link_is_written_to_and_lasts(tmp_path):
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "rb"):
        (link := tmp_path / "terminal.csv").symlink_to(os.ttyname(theirs))
        storage.withdraw(str(link))
        put(link)
        assert terminal.read(3) == b"new" and link.is_symlink() and link.is_char_device()


def test_a_folder_is_neither_replaced_nor_withdrawn(tmp_path):
    storage.withdraw(str(tmp_path))
    with pytest.raises(RowcallError, match="it is a folder"):
        put(tmp_path)


@pytest.mark.parametrize(
    "location", ["oss://b/r.csv", "wasbs://c@a/r.csv", "gs:/c/r.csv", "dbfs:/r.csv", "s3:/b/r.csv", "jdbc:h2://r.csv"]
)
def test_an_unknown_scheme_is_no_local_folder(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(RowcallError, match=r"cannot write .*does not support"):
        put(location)
    with pytest.raises(SourceError, match=r"cannot read .*does not support"):
        storage.find(location)
    assert list(tmp_path.iterdir()) == [] and storage.file_name(location) == "r.csv"
