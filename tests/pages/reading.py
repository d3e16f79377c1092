import html
import re


def words(response):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def poll(client, response):
    """Ask as the page's own script would."""
    address = html.unescape(re.search(r'data-live hx-get="([^"]+)"', response.text)[1])
    return client.get(address, headers={"HX-Request": "true"})
