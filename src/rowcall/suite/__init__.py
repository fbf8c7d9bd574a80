"""Reads suites, in every format that rowcall knows."""
