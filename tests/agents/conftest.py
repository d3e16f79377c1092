from contextlib import ExitStack
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from intake.agents import server

SUBMITS = ["read", "draft", "submit"]


class Refused(Exception):
    """A tool's result was an error."""


class Conversation:
    """The SDK's own client, driven from the test's thread. Each tool is a method."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def __getattr__(self, tool):
        return partial(self.call, tool)

    def call(self, tool, *, timeout=90, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments, timeout)
        if result.is_error:
            raise Refused(result.content[0].text)
        return result.structured_content

    def submit(self, draft, **options):
        return self.submit_draft(draft_id=draft["draft_id"], revision=draft["revision"], **options)

    def report(self, **fields):
        return self.submit(self.draft_request(**{"description": "The lamp is out"} | fields))


@pytest.fixture
def connect(transactional_db, desk, settings):
    """Tools run in threads of their own, so what a test sets up must be committed."""
    settings.EMBEDDER = "off"
    with start_blocking_portal() as portal, ExitStack() as stack:

        def connect(target, **options):
            client = portal.wrap_async_context_manager(Client(target, **options))
            return Conversation(portal, stack.enter_context(client))

        yield connect


@pytest.fixture
def converse(connect, desk, monkeypatch):
    def converse(scopes=SUBMITS, user=None, **limits):
        secret = desk.token(user or desk.staff, scopes, for_agent=True, name="Kiosk", **limits)
        monkeypatch.setenv("STREETDESK_TOKEN", secret)
        return connect(server.build(), mode="legacy")  # over streams: a direct call could not time out

    return converse


@pytest.fixture
def agent(converse):
    return converse()
