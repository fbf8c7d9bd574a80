"""`rowcall schema`."""

import argparse
import json

from rowcall.suite.reference import json_schema


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(args: argparse.Namespace) -> int:
    print(json.dumps(json_schema(), indent=1))
    return 0
