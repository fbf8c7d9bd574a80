"""Sorts a source's rows into those that broke a rule and the rest."""

from rowcall.jobs.rows.files import discard_rows, refuse_unknown_formats, row_files, row_notes, write_rows
from rowcall.jobs.rows.frames import rows_frame

__all__ = ["discard_rows", "refuse_unknown_formats", "row_files", "row_notes", "rows_frame", "write_rows"]
