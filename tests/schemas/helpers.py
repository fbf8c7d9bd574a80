import json

import rowcall as rc


def record(name="R", /, **fields):
    """A field is its type, or a tuple of its type and its further keys."""
    spelt = {key: value if isinstance(value, tuple) else (value, {}) for key, value in fields.items()}
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": k, "type": t, **more} for k, (t, more) in spelt.items()],
    }


def array(items):
    return {"type": "array", "items": items}


def enum(*symbols):
    return {"type": "enum", "name": "Choice", "symbols": symbols}


def logical(name, base, **more):
    return {"type": base, "logicalType": name, **more}


def judged(folder, schema, data, exact=False, **options):
    """The schema check's result on a table, on a list of JSON records, or on the text of a CSV file."""
    (folder / "s.avsc").write_text(json.dumps(schema))
    return rc.check(saved(folder, data), rc.schema(folder / "s.avsc", exact=exact), **options).checks[0]


def saved(folder, data):
    path = folder / ("d.jsonl" if isinstance(data, list) else "d.csv" if isinstance(data, str) else "d.parquet")
    if isinstance(data, list | str):
        path.write_text(data if isinstance(data, str) else "".join(json.dumps(each) + "\n" for each in data))
    else:
        import pyarrow.parquet

        pyarrow.parquet.write_table(data, path)
    return path


def faults(result):
    """The numbers of the records that break the schema, by path."""
    found = {}
    for each in result.differences:
        if "count" in each:
            found[each["path"]] = sorted({*found.get(each["path"], ()), *each["records"]})
    return found
