"""What the tests in Chromium share."""

from axe_playwright_python.sync_playwright import Axe

from tests.support.desk import PASSWORD

AA = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}
PHONE, DESK = 320, 1280


def faults_on(page, widths=(PHONE, DESK), part=None):
    found = []
    options = AA | {"preload": part is None}  # axe would inline admin's imported styles, against the content policy
    for width in widths:
        page.set_viewport_size({"width": width, "height": 800})
        for violation in Axe().run(page, context=part, options=options).response["violations"]:
            found.append((page.url, width, violation["id"], [node["html"] for node in violation["nodes"]][:2]))
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append((page.url, width, "scrolls sideways"))
    return found


def sign_in(page, user):
    page.locator("[name=login]").fill(user.username)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")


def refresh(page, *, notices=False):
    """What the page's timer does."""
    with page.expect_response(lambda response: "seen=" in response.url and ("/notices/" in response.url) == notices):
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
