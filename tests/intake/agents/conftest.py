from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.server.mcpserver.exceptions import ToolError

from intake.agents import calls, server, tools
from tests.support.agents import Refused

SUBMITS = ["read", "draft", "submit"]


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


class DirectConversation(Conversation):
    """Calls the tools in the test's own thread and transaction, which costs a fraction of a committed test."""

    def __init__(self):
        pass

    def call(self, tool, **arguments):
        try:
            return getattr(tools, tool)(**arguments).model_dump(mode="json")
        except ToolError as error:
            raise Refused(str(error)) from None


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
def converse(request, desk, monkeypatch, settings):
    """Through the SDK in a test that uses `connect`, and directly in any other."""
    settings.EMBEDDER = "off"

    def converse(scopes=SUBMITS, user=None, **limits):
        secret = desk.token(user or desk.staff, scopes, for_agent=True, name="Kiosk", **limits)
        monkeypatch.setenv("STREETDESK_TOKEN", secret)
        if "connect" in request.fixturenames:  # over streams, or a call could not time out
            return request.getfixturevalue("connect")(server.build(), mode="legacy")
        monkeypatch.setattr(calls, "connection", SimpleNamespace(close=lambda: None))
        return DirectConversation()

    return converse


@pytest.fixture
def agent(converse):
    return converse()
