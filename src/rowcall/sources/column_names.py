"""The column names of a source: made distinct, joined across files, and drawn from Hive-style folders."""

from collections import Counter
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

from rowcall.plan.column_paths import folded
from rowcall.sources.source import Source
from rowcall.sources.storage import File

_HIVE_NULLS = ("", "__HIVE_DEFAULT_PARTITION__")


def distinct_names(names: Sequence[str]) -> list[str]:
    """An empty name becomes `column3`. A repeated one is numbered each time, so that no check picks one by accident."""
    counts, taken, found = Counter(names), set(names), []
    seen: Counter[str] = Counter()
    for position, name in enumerate(names, 1):
        seen[name] += 1
        new = name
        if not name or counts[name] > 1:
            new = f"{name}_{seen[name]}" if name else f"column{position}"
            while new in taken:
                new += "_"
            taken.add(new)
        found.append(new)
    return found


def repeated_names(headers: Iterable[Sequence[str]]) -> set[str]:
    """The names, as written, that any one file has twice."""
    return {name for header in headers for name, count in Counter(map(str.strip, header)).items() if name and count > 1}


def joined_names(headers: Iterable[Sequence[str]]) -> tuple[list[str], list[list[int]]]:
    """The columns of several files, and the position of each file's columns. Case and outer spaces may differ."""
    names: dict[str, int] = {}
    first_spelling: dict[str, str] = {}
    positions = []
    for header in headers:
        own, folds = set(header), Counter(map(folded, header))
        for name in header:
            twin = first_spelling.setdefault(folded(name), name)
            if name not in names and (twin == name or twin in own or folds[folded(name)] > 1):
                names[name] = len(names)
        positions.append([names[name] if name in names else names[first_spelling[folded(name)]] for name in header])
    return list(names), positions


def folder_columns(source: Source, files: Sequence[File], taken: Iterable[str] = ()) -> dict[str, list[str | None]]:
    """Each file's value for each `key=value` folder, apart from those that the source's path spells out.

    A column of the files themselves, one of `taken`, wins over a folder of the same name.
    """
    in_path, known = set((source.path or "").split("/")), set(map(folded, taken))
    found: dict[str, list[str | None]] = {}
    for number, file in enumerate(files):
        for folder in file.path.split("/")[:-1] if "=" in file.path and file.path != source.path else ():
            if "=" not in folder or folder in in_path:
                continue
            key, _, value = map(unquote, folder.partition("=")) if "%" in folder else folder.partition("=")
            if key not in found and key and folded(key) not in known:
                found[key] = [None] * len(files)
            if key in found:
                found[key][number] = None if value in _HIVE_NULLS else value
    return found
