"""A short exchange with a web service, over within a set time whatever the service does."""

import base64
import queue
import threading
import time
from collections.abc import Mapping
from http.client import HTTPException
from string import punctuation
from typing import Any, NamedTuple
from urllib.error import HTTPError, URLError
from urllib.parse import quote, unquote, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

_PAUSES = (0.25, 0.75)  # seconds before each further try
_MOST_BYTES = 32 * 2**20


class Reply(NamedTuple):
    status: int
    body: bytes
    retry_after: str = ""


class Unanswered(Exception):
    """No answer came. The message says why, and never holds the address."""


def basic_login(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def exchange(url: str, headers: Mapping[str, str], seconds: float, body: bytes | None = None) -> Reply:
    """GET, or with a body POST. Silence and a busy or failing server are tried again while there is time."""
    deadline, request = time.monotonic() + seconds, _request(url, headers, body)
    for tries, pause in enumerate((*_PAUSES, seconds), 1):
        reply = _within(max(min(seconds / 2, deadline - time.monotonic()), 0.01), request)
        if isinstance(reply, Reply):
            if reply.status not in (408, 429) and reply.status < 500:
                break
            pause = max(pause, float(reply.retry_after) if reply.retry_after.isdecimal() else 0)
        if time.monotonic() + pause >= deadline:
            if isinstance(reply, str):
                raise Unanswered(reply + (f" (tried {tries} times)" if tries > 1 else ""))
            break
        time.sleep(pause)
    assert isinstance(reply, Reply)
    return reply


def _request(url: str, headers: Mapping[str, str], body: bytes | None) -> Request:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
        request = Request(quote(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(), punctuation), body)
    except ValueError:
        raise Unanswered("its address is not a valid http:// or https:// URL") from None
    login = (
        {"Authorization": basic_login(unquote(parts.username), unquote(parts.password or ""))} if parts.username else {}
    )
    for name, value in (login | dict(headers)).items():
        # A login is for this server alone.
        (request.add_unredirected_header if name == "Authorization" else request.add_header)(name, value)
    return request


def _within(seconds: float, request: Request) -> Reply | str:
    """A socket's timeout bounds neither a name lookup nor an answer that trickles, so a thread does the waiting."""
    answers: queue.SimpleQueue[Reply | str] = queue.SimpleQueue()
    threading.Thread(target=lambda: answers.put(_send(request, seconds + 1)), daemon=True).start()
    try:
        return answers.get(timeout=seconds)
    except queue.Empty:
        return "it did not answer in time"


def _send(request: Request, seconds: float) -> Reply | str:
    try:
        try:
            response = build_opener(KeepsTls if request.data is None else _Stay).open(request, timeout=seconds)
        except HTTPError as refusal:
            response = refusal
        with response:
            return Reply(response.status, response.read(_MOST_BYTES), response.headers.get("Retry-After", ""))
    except OSError as error:
        cause = error.reason if isinstance(error, URLError) else error
        return str(getattr(cause, "strerror", None) or "the connection was lost")
    except HTTPException:
        return "its answer is not HTTP"
    except ValueError:
        return "its address or login holds a character that HTTP does not allow"


def refuse_downgrade(asked: str, redirected: str) -> None:
    """What was asked over TLS is not sent on, with its tokens, or answered without it."""
    if urlsplit(asked).scheme == "https" and urlsplit(redirected).scheme != "https":
        raise OSError(0, "the server redirects to an address without TLS")


class KeepsTls(HTTPRedirectHandler):
    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Request | None:
        try:
            refuse_downgrade(req.full_url, newurl)
        except OSError:
            fp.close()
            raise
        return super().redirect_request(req, fp, code, msg, headers, newurl)


class _Stay(HTTPRedirectHandler):
    """A redirected POST would arrive as a GET, without its body."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None
