"""Stored runs, and the strategies that judge a metric by its past."""
