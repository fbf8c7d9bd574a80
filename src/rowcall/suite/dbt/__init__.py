"""A dbt project, read from its manifest and its profile. dbt itself is never run."""
