from collections.abc import Iterable
from typing import Any

from django import template

from intake.assistant import hazards
from intake.models import Draft
from recovery.authority.models import Organization

register = template.Library()


@register.simple_tag
def flagged_drafts(organization: Organization, drafts: Iterable[Draft]) -> set[Draft]:
    return {draft for draft, names in hazards.of_drafts(organization, drafts).items() if names}


@register.filter
def section_of(links: Iterable[Any], path: str) -> str:
    """The address of the menu's link that this page comes under. Only the drafts come under the first page."""
    if path == "/" or path.startswith("/drafts/"):
        return "/"
    return max((link.url for link in links if link.url != "/" and path.startswith(link.url)), key=len, default="")
