"""`python -m rowcall`, and the file to hand to `spark-submit`."""

from rowcall.cli.main import script

script()
