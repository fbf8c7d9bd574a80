"""The ways in which Spark SQL is turned down."""

from rowcall.base.errors import CheckError


class Unsupported(CheckError):
    """Spark may well run this, but the embedded engine cannot promise the same answer."""

    def __init__(self, construct: str) -> None:
        super().__init__(f"{construct} is not supported on the embedded engine. Run it with --engine spark.")


class UnknownColumn(CheckError):
    """The SQL names a column that none of its tables has."""

    def __init__(self, name: str) -> None:
        super().__init__(f'there is no column "{name}".')
        self.name = name
