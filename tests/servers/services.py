"""Stand-ins for a schema registry, a webhook and a DogStatsD agent, each on a loopback port of its own."""

import json
import socket
from contextlib import contextmanager, suppress

from tests.servers.web import Handler, serving


class Scripted(Handler):
    """`server.pages` maps a path to an answer, a list of answers given in turn, or a function of the handler."""

    def respond(self):
        self.server.posted.append(self.body())
        page = self.server.pages.get(self.path, (404, "Not Found"))
        if isinstance(page, list):
            page = page.pop(0) if len(page) > 1 else page[0]
        if callable(page):
            return page(self)
        if self.path.startswith("/schema-repo/") and "json" in self.headers.get("Accept", ""):
            return self.answer(406)
        status, body, *headers = page if isinstance(page, tuple) else (200, page)
        return self.answer(status, (body if isinstance(body, str) else json.dumps(body)).encode(), *headers)

    do_GET = do_POST = respond


@contextmanager
def scripted(pages=()):
    with serving(Scripted, None, "http") as server:
        server.pages, server.posted = dict(pages), []
        yield server


@contextmanager
def refusing():
    """The address of a port that is ours, and takes no connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


class Agent:
    def __init__(self, channel):
        self.channel = channel

    @property
    def port(self):
        return self.channel.getsockname()[1]

    def packets(self):
        found = []
        with suppress(BlockingIOError):
            while True:
                found.append(self.channel.recv(65536, socket.MSG_DONTWAIT))
        return found

    def lines(self):
        return [line for packet in self.packets() for line in packet.decode().split("\n")]


@contextmanager
def statsd_agent(monkeypatch):
    """Datadog's environment variables point at it, and at nothing else."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as channel:
        channel.bind(("127.0.0.1", 0))
        agent = Agent(channel)
        for name in ("DD_AGENT_HOST", "DD_DOGSTATSD_PORT", "DD_ENV", "DD_SERVICE", "DD_VERSION"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("DD_DOGSTATSD_URL", f"udp://127.0.0.1:{agent.port}")
        yield agent
