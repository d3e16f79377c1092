import html
import re

from django.urls import reverse


def words(response):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def poll(client, response):
    """Ask as the page's own script would."""
    address = html.unescape(re.search(r'data-live hx-get="([^"]+)"', response.text)[1])
    return client.get(address, headers={"HX-Request": "true"})


def correction_form(client, request):
    """The address, and what the form posts if nothing is touched."""
    address = reverse("correct", args=[request.pk])
    form = client.get(address).context["form"]
    return address, {field.name: field.value() for field in form if field.value() is not None}
