"""Spark SQL on the embedded engine: Spark's answer, or an error that names the construct."""
