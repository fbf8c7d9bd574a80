"""The unnamed levels of a pandas index. Integers there are taken for row positions, and all else for labels.

Checks do not see them as columns, since they would make every row differ from its duplicates.
"""

from collections.abc import Collection

from rowcall.sources.source import Frame, Source

_NAME = "__index_level_{}__"  # as pandas calls them in a Parquet file


def unnamed_levels(source: Source) -> dict[str, bool]:
    """The name that each unnamed level would get, and whether it holds labels."""
    if not (source.frame and source.frame.library == "pandas"):
        return {}
    index = source.frame.data.index
    dtypes = index.dtypes if index.nlevels > 1 else [index.dtype]
    levels = enumerate(zip(index.names, dtypes, strict=True))
    return {_NAME.format(at): dtype.kind not in "iu" and len(index) > 0 for at, (name, dtype) in levels if name is None}


def with_levels(source: Source, names: Collection[str]) -> Source:
    """The source with those unnamed levels as columns."""
    if not (source.frame and set(names) & set(unnamed_levels(source))):
        return source
    data = source.frame.data
    own = [
        _NAME.format(at) if old is None and _NAME.format(at) in names else old
        for at, old in enumerate(data.index.names)
    ]
    return source.replace(frame=Frame(data.rename_axis(own)))


def index_notes(*sources: Source) -> list[str]:
    if any(any(unnamed_levels(source).values()) for source in sources):
        return ["the labels in the frame's unnamed index were left out. To read them, name it with rename_axis()"]
    return []
