import pytest

from tests.conformance.meanings import CASES


@pytest.mark.parametrize("case", CASES, ids=str)
def test_meaning(case, cli, engine):
    case.verify(cli, ["--engine", engine])
