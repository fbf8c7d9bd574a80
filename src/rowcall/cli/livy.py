"""`--livy URL`: runs the command as a Livy batch.

Livy brings back neither files nor an exit status, and its log loses lines. So the request and the outcome are files in
a folder that this machine and the cluster both reach.
"""

import argparse
import base64
import os
import re
import sys
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from rowcall.base.errors import RowcallError, SuiteError
from rowcall.base.options import build
from rowcall.base.secrets import is_secret_name, parse_location, redact_url
from rowcall.base.spark import SparkSettings
from rowcall.cli import shared
from rowcall.cli.check import periods_of
from rowcall.cli.livy_batch import encrypt_request, read_json, write_bytes
from rowcall.cli.stale_outputs import named_inputs, refuse_outputs, remove_stale_outputs
from rowcall.engines.spark.livy import Livy
from rowcall.jobs.result import ROW_FILES
from rowcall.kinds.core.check import every_check
from rowcall.outputs.files import Output
from rowcall.sources import storage
from rowcall.suite.find_project import ENV_VARIABLE
from rowcall.suite.load import is_inline
from rowcall.suite.partial_load import locations_in
from rowcall.suite.project_suites import named_suites
from rowcall.suite.suite import Suite

_SCRIPT = b"import sys\n\nfrom rowcall.cli.livy_batch import serve\n\nserve(sys.argv[1])\n"
_LOCAL_FLAGS = ("--livy", "--livy-folder", "--report", "--jars")


def run(args: argparse.Namespace) -> int:
    if args.master or args.engine == "duckdb":
        raise SuiteError("--livy runs on the Spark master that Livy has: leave out --master and --engine")
    livy = Livy(args.livy)
    listed = named_suites(args.suites, args.env) if args.command == "check" else []
    files = [each.file for each in listed if each.file]
    periods = periods_of(args) if args.command == "check" else [None]
    remove_stale_outputs(args, (each for file in files for each in locations_in(file)), periods)
    if error := next((each.error for each in listed if each.error), None):
        raise error
    suites = [each.suite for each in listed if each.suite]
    settings = build(SparkSettings, shared.keywords(args)["spark"] or {})
    for suite in suites:
        settings = settings.over(suite.spark)
    inputs = _local_inputs(args, suites)
    protected = [*inputs, *_sources(args, suites)]
    unread = [suite.data.path for suite in suites if args.data and suite.data and suite.data.path]
    refuse_outputs(args, protected, periods, unread)
    with ExitStack() as cleanup:
        stage = _staging_folder(args, cleanup)
        if not stage.is_local:
            _refuse_local_outputs(args, suites)
        request = _request(args, getattr(args, "suites", ()), inputs, stage)
        livy.secrets += _secrets(args, suites, settings, request["environment"])
        content, key = encrypt_request(request)
        arguments = [stage.put("request.json", content), key]
        jars = [stage.share(jar) for jar in settings.jars]
        batch = livy.submit(stage.put("rowcall_batch.py", _SCRIPT), arguments, f"rowcall-{stage.name}", settings, jars)
        state = livy.follow(batch, shared.say)
        if not storage.find(stage.outcome):
            print(*livy.log(batch), sep="\n", file=sys.stderr)
            raise RowcallError(f"Livy's batch {batch} ended as {state} with no result. The end of its log is above")
        return _deliver(read_json(stage.outcome), args, protected, unread)


class _Staging:
    """The folder of one run. Its files are removed when the run ends."""

    def __init__(self, parent: str, is_shared: bool, cleanup: ExitStack) -> None:
        self.name, self.is_local, self._cleanup = uuid.uuid4().hex[:12], storage.is_local(parent), cleanup
        self.folder = f"{parent.rstrip('/')}/rowcall-{self.name}"
        if self.is_local:
            self.folder = os.path.abspath(self.folder.removeprefix("file://"))
            os.makedirs(self.folder, 0o700)
            if is_shared:  # the batch may run as another user of the group
                os.chmod(self.folder, os.stat(self.folder).st_mode | 0o770)
            cleanup.callback(_try_to_remove, os.rmdir, self.folder)
        self.outcome = self._file("outcome.json")

    def put(self, name: str, content: bytes) -> str:
        """Write a file, and return its location in the form that Spark expects."""
        write_bytes(location := self._file(name), content)
        return f"file://{location}" if self.is_local else re.sub("(?i)^s3n?:", "s3a:", location)

    def share(self, location: str) -> str:
        if "://" in location or not os.path.isfile(location):
            return location
        return self.put(os.path.basename(location), Path(location).read_bytes())

    def _file(self, name: str) -> str:
        self._cleanup.callback(_try_to_remove, storage.delete, location := f"{self.folder}/{name}")
        return location


def _staging_folder(args: argparse.Namespace, cleanup: ExitStack) -> _Staging:
    parent = args.livy_folder or os.environ.get("ROWCALL_LIVY_FOLDER")
    if not parent and urlsplit(args.livy).hostname not in ("localhost", "127.0.0.1", "::1"):
        raise SuiteError("--livy needs --livy-folder: an hdfs://, s3:// or mounted folder that the cluster can write")
    return _Staging(parent or tempfile.gettempdir(), bool(parent), cleanup)


def _request(args: argparse.Namespace, suites: Sequence[str], inputs: Sequence[str], stage: _Staging) -> dict[str, Any]:
    """A local folder means that the cluster has this machine's files. If not, the suites go with the request."""
    contents = {os.path.abspath(path): Path(path).read_bytes() for path in inputs}
    texts = [*filter(is_inline, suites), *(content.decode(errors="replace") for content in contents.values())]
    named = {name for text in texts for name in re.findall(r"\$\{(\w+)", text)} | {ENV_VARIABLE}
    width, colour = shared.screen()
    wants_suite = args.command == "suggest" and bool(args.output) and storage.is_local(args.output)
    return {
        "argv": _without_flags(args.argv, _LOCAL_FLAGS) + ([f"--bound-for={args.output}"] if wants_suite else []),
        "folder": os.getcwd(),
        "files": None if stage.is_local else {path: base64.b64encode(each).decode() for path, each in contents.items()},
        "environment": {name: os.environ[name] for name in named if name in os.environ} | {"COLUMNS": str(width)},
        "colour": colour,
        "wants_suite": wants_suite,
        "outcome": stage.outcome,
    }


def _secrets(
    args: argparse.Namespace, suites: Sequence[Suite], settings: SparkSettings, environment: Mapping[str, str]
) -> list[str]:
    """The secrets that the batch is given, which must be removed from its log."""
    sources = [source for suite in suites for source in (suite.data, *suite.refs.values()) if source]
    return [
        *(secret for source in sources for secret in source.secrets),
        *filter(None, [args.password]),
        *(secret for place in named_inputs(args) for secret in parse_location(place).secrets),
        *(value for name, value in (*settings.conf.items(), *environment.items()) if is_secret_name(name)),
    ]


def _deliver(outcome: dict[str, Any], args: argparse.Namespace, inputs: Sequence[str], unread: Sequence[str]) -> int:
    status = int(outcome["status"])
    if outcome["suite"] is not None:
        Output(args.output, "suggestion", inputs, args.force).write(outcome["suite"].encode())
        shared.say(f"wrote {args.output}")
    sys.stderr.write(outcome["stderr"])
    sys.stdout.write(outcome["stdout"])
    if args.report and outcome["document"] is not None:
        from rowcall.outputs.reports import write_reports

        for problem in write_reports(outcome["document"], args.report, inputs, args.force, unread):
            shared.say(problem)
            status = 2
    return status


def _local_inputs(args: argparse.Namespace, suites: Sequence[Suite]) -> list[str]:
    """The suites, the files that their checks read, and modules of kinds."""
    files = [file for suite in suites for check in every_check(suite.checks) for file in check.kind.files()]
    named = [
        *(file for suite in suites for file in (suite.file, *suite.other_files)),
        *files,
        *getattr(args, "kinds", ()),
    ]
    return [path for path in dict.fromkeys(named) if path and os.path.isfile(path)]


def _sources(args: argparse.Namespace, suites: Sequence[Suite]) -> list[str]:
    """The data that the run reads, which no output may replace."""
    sources = [source for suite in suites for source in (None if args.data else suite.data, *suite.refs.values())]
    return [*named_inputs(args), *(source.path for source in sources if source and source.path)]


def _refuse_local_outputs(args: argparse.Namespace, suites: Sequence[Suite]) -> None:
    outputs = [getattr(args, name, None) for name in ROW_FILES]
    outputs += [args.history or suite.history for suite in suites]
    if args.command == "tally":
        outputs.append(args.output or storage.home_on(args.path))
    if local := next((path for path in outputs if path and storage.is_local(path)), None):
        raise SuiteError(f"{redact_url(local)} is on this machine, which the batch cannot write to: give a URL")


def _without_flags(argv: Sequence[str], flags: Sequence[str]) -> list[str]:
    return [
        arg for before, arg in zip(["", *argv], argv, strict=False) if not {before, arg.partition("=")[0]} & {*flags}
    ]


def _try_to_remove(remove: Any, location: str) -> None:
    with suppress(OSError, RowcallError):
        remove(location)
