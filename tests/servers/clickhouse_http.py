"""Puts chdb, which is ClickHouse's real engine, behind a stand-in for ClickHouse's HTTP interface.

Run it as `python clickhouse_http.py PORT USER PASSWORD`. Any user whose name starts with USER may log in, and
`GET /profile?user=NAME&SETTING=VALUE` gives such a user settings.
`GET /queries` lists the statements since it was last asked.
"""

import base64
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

PORT, USER, PASSWORD = sys.argv[1:]
NO_SETTINGS = ("query", "database", "query_id", "wait_end_of_query", "client_protocol_version", "default_format")
END_OF_ARROW = b"\xff\xff\xff\xff\0\0\0\0"
running, profiles, queries = {}, {}, []


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, *args):
        pass

    def do_GET(self):
        given = dict(parse_qsl(urlsplit(self.path).query))
        if self.path.startswith("/profile"):
            user = given.pop("user")
            profiles[user] = given
        self.answer(200, json.dumps(queries).encode())
        queries.clear()

    def do_POST(self):
        given = dict(parse_qsl(urlsplit(self.path).query))
        sql = given.get("query", "") + self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        user, _, password = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode().partition(":")
        if not user.startswith(USER) or password != PASSWORD:
            return self.fail(f"Code: 516. DB::Exception: {user}: Authentication failed. (AUTHENTICATION_FAILED)")
        if killed := re.match("KILL QUERY WHERE query_id = '(.*)'", sql):  # chdb chooses its own ids
            running[killed[1]].interrupt()
            return self.answer(200, b"")
        queries.append({"sql": sql, "agent": self.headers["User-Agent"], **given})
        named = re.search(r"\s+FORMAT (\w+)\s*$", sql)
        sql, format = (sql[: named.start()], named[1]) if named else (sql, "TabSeparated")
        connection = running[given.get("query_id")] = chdb.connect("data")
        try:
            connection.query(f"USE `{given.get('database', 'default')}`")
            settings = {name: value for name, value in given.items() if name not in NO_SETTINGS}
            for each in filter(None, [profiles.get(user), settings]):
                connection.query("SET " + ", ".join(f"{name} = '{value}'" for name, value in each.items()))
            if format == "ArrowStream" and (first := (results := connection.send_query(sql, format)).fetch()):
                return self.stream(first, results)
            return self.answer(200, connection.query(sql, format).bytes())
        except Exception as error:
            return self.fail(str(error))
        finally:
            running.pop(given.get("query_id")).close()

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def fail(self, message):
        code = re.search(r"Code: (\d+)", message)
        self.answer(500, message.encode(), **{"X-ClickHouse-Exception-Code": code[1] if code else "0"})

    def stream(self, first, results):
        """chdb makes a whole Arrow stream of each block, and they are joined into one.

        After the first block, the server can only write an error into the body and hang up.
        """
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        try:
            self.chunk(first.bytes().removesuffix(END_OF_ARROW))
            for block in results:
                data = block.bytes().removesuffix(END_OF_ARROW)
                self.chunk(data[8 + int.from_bytes(data[4:8], "little") :])  # without its schema
            self.chunk(END_OF_ARROW)
            self.wfile.write(b"0\r\n\r\n")
        except RuntimeError as error:
            self.chunk(f"\r\n__exception__\r\ntag\r\n{error}\n0 tag\r\n__exception__\r\n".encode())
            self.close_connection = True

    def chunk(self, data):
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))


if __name__ == "__main__":
    engine = chdb.connect("data")  # it stops when its last connection closes
    ThreadingHTTPServer(("127.0.0.1", int(PORT)), Handler).serve_forever()
