"""Schemas: Avro's and inline ones, the registries that hold them, and how data differs from them."""
