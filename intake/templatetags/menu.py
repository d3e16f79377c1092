from collections.abc import Iterable
from typing import Any

from django import template

register = template.Library()


@register.filter
def section_of(links: Iterable[Any], path: str) -> str:
    """The address of the menu's link that this page comes under. Only the drafts come under the first page."""
    if path == "/" or path.startswith("/drafts/"):
        return "/"
    return max((link.url for link in links if link.url != "/" and path.startswith(link.url)), key=len, default="")
