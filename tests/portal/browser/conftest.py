import pytest
from django.conf import settings as django_settings
from playwright.sync_api import expect

from tests.support.stack import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
def site(live_server, desk, settings):
    """The web server in this process, so that it keeps the test's time."""
    settings.SESSION_COOKIE_SECURE = settings.CSRF_COOKIE_SECURE = False
    return live_server.url


@pytest.fixture
def visit(new_context, site, desk):
    """Opens a page as someone who is signed in. A script error, or a breach of the content policy, fails the test."""
    faults = []

    def open_page(user, path="/", **options):
        context = new_context(base_url=site, **options)
        context.set_default_timeout(PATIENCE * 1000)
        if user:
            name = django_settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": desk.browser(user).cookies[name].value, "url": site}])
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(path)
        return page

    yield open_page
    assert faults == []
