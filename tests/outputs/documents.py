"""Result documents to make reports from."""

AWKWARD = "</td><b id='x'>\"bold\"</b> & [a](b) *c* `d` | @e"


def check(**changes):
    rule = {"name": "in_range(amount)", "kind": "in_range", "columns": ["amount"], "severity": "error"}
    counts = {"status": "fail", "value": 928 / 931, "tested": 931, "failed": 3, "skipped": 0}
    told = {"expected": "at least 0", "message": "3 of 931 rows are below 0", "examples": [-12.5, -3, -1]}
    return rule | counts | told | changes


def document(*checks, **changes):
    whole = {"format": 1, "name": "orders", "status": "fail", "rows": 931, "column_count": 5, "metrics": []} | changes
    return {key: value for key, value in whole.items() if value is not None} | {"checks": list(checks)}


def full(text="note"):
    """One with something for every part of the page. `text` stands wherever a user's text can."""
    metric = {"tested": None, "failed": None, "skipped": None, "examples": []}
    band = {"band": {"low": 1150, "high": 1400, "expected": 1275}, "anomalous": True, "expected": "1,150 to 1,400"}
    difference = {"path": text, "problem": "type", "expected": text, "found": text, "fails": True}
    return document(
        check(),
        check(name=text, severity="warn", message=text, expected=text, examples=[{text: text, "id": 7}]),
        check(name="row_count", kind="row_count", value=931, message="931 is unusual", **metric | band),
        check(name="mean by", kind="mean", status="pass", value={text: 1.5}, message="1 group", **metric),
        check(name="schema", kind="schema", value=1, message=text, differences=[difference], **metric),
        name=text,
        source=text,
        date="2026-03-09",
        tags={text: text},
        notes=[text],
        metrics=[{"name": text, "kind": "max", "columns": [text], "value": text}],
        trends={
            "row_count": [
                [text, 1250],
                ["2026-03-06", None],
                ["2026-03-07", 1320],
                ["2026-03-08", 1290],
                ["2026-03-09", 931],
            ]
        },
    )
