from collections.abc import Iterable

from django import template

from intake.assistant import hazards
from intake.models import Draft
from recovery.authority.models import Organization

register = template.Library()


@register.simple_tag
def flagged_drafts(organization: Organization, drafts: Iterable[Draft]) -> set[Draft]:
    return {draft for draft, names in hazards.of_drafts(organization, drafts).items() if names}
