"""Reads `manifest.json`, and refuses one that does not describe the project as it is now."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from rowcall.base.errors import SuiteError
from rowcall.suite.dbt.profile import Target
from rowcall.suite.dbt.settings import rendered, variable

Node = Mapping[str, Any]

_VERSIONS = range(9, 13)  # dbt 1.5 and later
_PLACES = {"schema": "schema dataset", "database": "database dbname project catalog"}  # and their keys in a profile
_FOLDERS = {"model-paths": "models", "test-paths": "tests", "macro-paths": "macros", "snapshot-paths": "snapshots",
            "seed-paths": "seeds"}  # fmt: skip


class Manifest:
    def __init__(self, project_file: str, project: Mapping[str, Any]) -> None:
        self.project_file, self.project, self.folder = project_file, project, os.path.dirname(project_file)
        target_path = variable("TARGET_PATH") or self.setting("target-path") or "target"
        self.file = os.path.normpath(os.path.join(self.folder, str(target_path), "manifest.json"))
        try:
            document = json.loads(Path(self.file).read_bytes())
        except FileNotFoundError:
            raise SuiteError(f"there is no {self.file}. To make it, run: dbt compile") from None
        except (OSError, ValueError, RecursionError) as error:
            reason = getattr(error, "strerror", "it is not valid JSON")
            raise SuiteError(f"cannot read {self.file}: {reason}. To make it again, run: dbt compile") from None
        self.metadata = document["metadata"]
        self._refuse_other_version()
        self.nodes: Mapping[str, Node] = document["nodes"] | document.get("sources", {})
        self.macros: Mapping[str, Node] = document.get("macros", {})
        self.name = str(self.setting("name"))

    def setting(self, key: str) -> Any:
        """A key of `dbt_project.yml`."""
        return rendered(self.project.get(key), f'"{key}" in {self.project_file}')

    def _refuse_other_version(self) -> None:
        found = re.search(r"/manifest/v(\d{1,4})\b", self.metadata["dbt_schema_version"])
        if not found:
            raise SuiteError(f"{self.file} is not a manifest of dbt. To make one, run: dbt compile")
        if int(found[1]) not in _VERSIONS:
            age, tool = ("newer", "rowcall") if int(found[1]) > _VERSIONS[-1] else ("older", "dbt")
            raise SuiteError(
                f"{self.file} is a manifest of version {found[1]}, which is {age} than those that rowcall reads, "
                f"{_VERSIONS[0]} to {_VERSIONS[-1]}. Upgrade {tool}"
            )

    def refuse_stale(self, target: Target) -> None:
        if reason := next(self._differences(target), None):
            flag = "" if target.is_default else f" --target {target.name}"
            raise SuiteError(f"{self.file} is stale: {reason}. To make it again, run: dbt compile{flag}")

    def _differences(self, target: Target) -> Iterator[str]:
        if (name := self.metadata.get("project_name")) not in (None, self.name):
            yield f"it is of the project {name}, and not of {self.name}"
        if (adapter := self.metadata.get("adapter_type")) not in (None, target.get("type")):
            yield f"it was made for {adapter}, and {target} is {target.get('type')}"
        own = [node for node in self.nodes.values() if node["package_name"] == self.name]
        if self._is_for_other_target(own, target):
            yield f"it was made for another target than {target.name}"
        for node in own:
            path, checksum = Path(self.folder, node["original_file_path"]), node.get("checksum", {})
            if not path.exists():
                if Path(self.folder, Path(node["original_file_path"]).parts[0]).exists():  # else only `target` is here
                    yield f"{path} is gone"
            elif path.suffix == ".sql" and checksum.get("name") == "sha256" and node["resource_type"] != "snapshot":
                yield from [f"{path} has changed"] * (checksum["checksum"] not in _checksums(path))
        known = {node.get("checksum", {}).get("checksum") for node in own}
        for path in self._files():
            if path.stat().st_mtime > self._made_at:
                is_known = any(each in known or each.encode() in self._parsed for each in _checksums(path))
                yield from [f"{path} has changed"] * (not is_known)

    def _is_for_other_target(self, own: list[Node], target: Target) -> bool:
        """A manifest does not name its target. The results of the same command do, and its schemas may tell."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            results = json.loads(Path(self.file).with_name("run_results.json").read_bytes())
            if results["metadata"]["invocation_id"] == self.metadata["invocation_id"]:
                named = results["args"].get("target")
                if named != target.name if named else any(map(self._names_its_own, _PLACES)) and not target.is_default:
                    return True
        models = [node for node in own if node["resource_type"] == "model"]
        for part, keys in _PLACES.items():
            if not self._names_its_own(part) and (wanted := str(target.get(keys) or "").casefold()):
                found = {node[part].casefold() for node in models if node.get(part) and not node["config"].get(part)}
                if found - {wanted}:
                    return True
        return False

    def _names_its_own(self, part: str) -> bool:
        """Whether a macro, and not the target alone, decides the schemas or the databases of the models."""
        built_in = ("dbt", f"dbt_{self.metadata.get('adapter_type')}")
        names = (each["name"] for each in self.macros.values() if each["package_name"] not in built_in)
        return any(name.endswith(f"generate_{part}_name") for name in names)

    def _files(self) -> Iterator[Path]:
        """The files in which tests, or what they depend on, are written."""
        yield Path(self.project_file)
        for key, default in _FOLDERS.items():
            names = (rendered(name, f'"{key}" in {self.project_file}') for name in self.project.get(key, [default]))
            for folder in filter(Path.is_dir, (Path(self.folder, name) for name in names)):
                for path in folder.rglob("*"):
                    if path.suffix in (".sql", ".yml", ".yaml") and path.name[0] not in ".#~" and path.is_file():
                        yield path

    @cached_property
    def _parsed(self) -> bytes:
        """dbt's record of what it parsed. It has the checksums of YAML files, which the manifest lacks."""
        with suppress(OSError):
            file = Path(self.file).with_name("partial_parse.msgpack")
            if file.stat().st_mtime < os.path.getmtime(self.file) + 1:
                return file.read_bytes()
        return b""

    @cached_property
    def _made_at(self) -> float:
        """A copy of the manifest has a later time than its own. That can be used only if checksums excuse the files."""
        written = os.path.getmtime(self.file)
        with suppress(KeyError, ValueError):
            if self._parsed:
                return min(written, datetime.fromisoformat(self.metadata["generated_at"]).timestamp())
        return written


def _checksums(path: Path) -> set[str]:
    """dbt strips most files before it takes their checksum, and in some versions makes all white space alike."""
    text = path.read_bytes().decode(errors="replace")
    forms = (text, text.replace("\r\n", "\n"), text.strip(), " ".join(text.split()))
    return {hashlib.sha256(form.encode()).hexdigest() for form in forms}
