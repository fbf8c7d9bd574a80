"""BigQuery in a dbt profile."""

from rowcall.sources.dbt_adapter import Adapter

ADAPTERS = {
    "bigquery": Adapter(
        "bigquery",
        host="project database",
        default_host="",
        path=("dataset schema",),
        password="",
        same="location maximum_bytes_billed",
        renamed={
            "billing_project_id": "execution_project",
            "credentials_path": "keyfile",
            "credentials_base64": "keyfile_json",
            "access_token": "token",
        },
        in_base64="keyfile_json",
        refused={"impersonate_service_account": "", "refresh_token": ""},
        name_parts=3,
        text_type="string",
    )
}
