"""Runs aggregates in a database's server, wherever that gives exactly the local engine's answer."""
