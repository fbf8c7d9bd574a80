"""Snowflake: its URLs."""

from rowcall.sources.vendors import Vendor

_TYPES = """
    SELECT column_name, data_type || CASE
        WHEN data_type = 'NUMBER' THEN '(' || numeric_precision || ', ' || numeric_scale || ')'
        ELSE coalesce('(' || character_maximum_length || ')', '') END
    FROM {views}.columns WHERE table_schema = {schema} AND table_name = {table}
"""
VENDORS = [
    Vendor(
        "snowflake",
        client=f"{__name__}.database:Snowflake",
        runs_one_statement=True,
        copy_limit=10_000_000,
        type_dialect="snowflake",
        type_synonyms={
            "(tiny|small|big|byte)?int(eger)?": "NUMBER(38, 0)",
            "n?(var)?char2?|string": "TEXT",
            "real": "FLOAT",
        },
        types_query=_TYPES,
    )
]
