"""A metric for each of very many groups, beside one query that finds the groups that fail."""

from benchmarks import data
from benchmarks.harness import ROWCALL, query, race


def many_groups():
    """Each run should have 0.8 times the query's speed, in 450 MB. The prices' means are nearly all different."""
    source = data.lineitem()
    for title, column, least, status in [
        ("passing", "l_quantity", 1, 0),
        ("a quarter fail", "l_quantity", 20, 1),
        ("of prices, a quarter fail", "l_extendedprice", 30_000, 1),
    ]:
        suite = data.suite("many-groups", f"mean: {{column: {column}, by: l_orderkey, at_least: {least}}}")
        means = f"select l_orderkey, avg({column}) as mean from '{source}' group by all"
        failing = f"select count(*), min(l_orderkey, 5) from ({means}) where mean < {least}"
        race(
            f"a mean for each of 1.5 million orders, `--memory 300MB`: {title}",
            [*ROWCALL, "check", suite, "--data", source, "--memory", "300MB"],
            {"one query": query(failing), "one query that fetches every mean": query(means)},
            exits=[status],
        )
