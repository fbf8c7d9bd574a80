"""Finds a project's target in `profiles.yml`."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from rowcall.base.errors import SuiteError
from rowcall.base.wording import listing, show
from rowcall.suite.dbt.settings import mapping, read_yaml, rendered, variable

_FILE = "profiles.yml"


class Target(NamedTuple):
    name: str
    is_default: bool
    file: str
    keys: Mapping[str, Any]  # as they are written, since only the variables of those that are used have to be set

    def __repr__(self) -> str:
        return f"the target {self.name} in {self.file}"

    def key_of(self, names: str) -> str | None:
        """The first of some alternative names, such as `password pass`, that the target has."""
        return next((name for name in names.split() if self.keys.get(name) not in (None, "")), None)

    def get(self, names: str) -> Any:
        key = self.key_of(names)
        return rendered(self.keys[key], f'"{key}" of {self}') if key else None


def find_target(folder: str, profile_name: str, wanted: str | None) -> Target:
    """`wanted` wins over DBT_TARGET, and that over the profile's own default."""
    file = _find_file(folder)
    profiles = read_yaml(file)
    if profile_name not in profiles:
        known = listing(str(name) for name in profiles if name != "config") or "none"
        raise SuiteError(f"{file} has no profile {show(profile_name)}. It has {known}")
    profile = mapping(profiles[profile_name], f"the profile {profile_name} in {file}")
    outputs = mapping(profile.get("outputs"), f'"outputs" of the profile {profile_name} in {file}')
    outputs = {str(name): keys for name, keys in outputs.items()}
    wanted = wanted or variable("TARGET")
    try:
        default = str(rendered(profile.get("target", "default"), f'"target" in {file}'))
    except SuiteError:
        if not wanted:
            raise
        default = ""
    if (name := wanted or default) not in outputs:
        raise SuiteError(f"the profile {profile_name} in {file} has no target {show(name)}. It has {listing(outputs)}")
    return Target(name, name == default, file, mapping(outputs[name], f"the target {name} in {file}"))


def _find_file(folder: str) -> str:
    given = variable("PROFILES_DIR")
    places = [given] if given else dict.fromkeys(map(os.path.normpath, [folder, "", "~/.dbt"]))
    files = [os.path.normpath(os.path.join(os.path.expanduser(place), _FILE)) for place in places]
    if file := next(filter(os.path.isfile, files), None):
        return file
    raise SuiteError(f"found no {listing(files, 'or')}. Set DBT_PROFILES_DIR to the folder that has dbt's {_FILE}")
