"""Writes a dbt project, and runs the real dbt on it."""

import json
import os
import subprocess

import yaml

from tests.servers.process import tool_folder

QUIET = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DO_NOT_TRACK": "1", "DBT_VERSION_CHECK": "false"}
# One process runs all the commands, since dbt takes seconds to start.
_RUNNER = """
import shutil, sys
from dbt.cli.main import dbtRunner
for command in sys.argv[1:]:
    if failure := dbtRunner().invoke(command.split()).exception:
        raise failure
"""


def write(folder, files):
    """A value that is not text is written as YAML."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))


def postgres_target(server, schema):
    login = {"user": server.user, "password": server.password, "dbname": server.database}
    return {"type": "postgres", "host": "127.0.0.1", "port": server.port, **login, "schema": schema}


def run_dbt(folder, *commands, env=None):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "DBT_"))}
    command = [tool_folder("dbt") / "bin/python", "-c", _RUNNER, *commands]
    done = subprocess.run(command, cwd=folder, env=environment | QUIET | (env or {}), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def dbt_verdicts(folder):
    """Each test's status and failures, by its name. A source's freshness has no number of failures."""
    manifest, results, sources = (
        json.loads((folder / "target" / name).read_text())
        for name in ("manifest.json", "run_results.json", "sources.json")
    )
    found = {
        manifest["nodes"][each["unique_id"]]["name"]: (each["status"], each["failures"]) for each in results["results"]
    }
    statuses = {each["unique_id"]: each["status"].replace("error", "fail") for each in sources["results"]}
    for id, source in manifest["sources"].items():
        if source["freshness"]["warn_after"]["count"]:  # dbt's results leave out one that it could not measure
            found[f"source_freshness_{source['source_name']}_{source['name']}"] = (statuses.get(id, "error"), None)
    return found


def our_verdicts(document):
    """The same, in dbt's words, from rowcall's result document."""
    checks = [check for suite in document["suites"] for check in suite["checks"]]
    return {
        check["name"]: (
            "warn" if (check["status"], check["severity"]) == ("fail", "warn") else check["status"],
            check.get("failures"),
        )
        for check in checks
    }
