"""The checks of soda_verify.py, run by Soda Core 4 inside PostgreSQL. Prints the number that failed."""

import json
import pathlib
import sys
import tempfile
from urllib.parse import urlsplit

from soda_core.contracts import verify_contract_locally

url = urlsplit(sys.argv[1])
database = url.path[1:]
login = {"host": url.hostname, "port": url.port, "database": database, "user": url.username, "password": url.password}
contract = pathlib.Path(__file__).with_name("soda_verify.py").read_text().split('CONTRACT = """')[1].split('"""')[0]
contract = contract.replace("db/main/t", f"db/{database}/public/{url.fragment}")
contract = contract.replace("median(l_extendedprice)", "percentile_cont(0.5) within group (order by l_extendedprice)")
with tempfile.TemporaryDirectory() as folder:
    source_path, contract_path = pathlib.Path(folder, "s.yml"), pathlib.Path(folder, "c.yml")
    source_path.write_text(json.dumps({"type": "postgres", "name": "db", "connection": login}))
    contract_path.write_text(contract)
    result = verify_contract_locally(data_source_file_path=str(source_path), contract_file_path=str(contract_path))
assert result.number_of_checks == 19 and not result.has_errors, result.get_errors_str()
print(result.number_of_checks - result.number_of_checks_passed)
