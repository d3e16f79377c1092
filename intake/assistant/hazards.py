"""An organization's hazard rules. They are plain code: no model raises the flag, and none can lower it."""

from collections.abc import Iterable

from intake.assistant.engine import hazards as core
from intake.assistant.models import HazardRule
from intake.assistant.schemas import Hazard
from intake.models import Draft
from recovery.authority.models import Organization


def hazards_in(organization: Organization, text: str) -> list[str]:
    return [hazard.name for hazard in flag(organization, text)]


def of_draft(draft: Draft) -> list[str]:
    return of_drafts(draft.organization, [draft])[draft]


def of_drafts(organization: Organization, drafts: Iterable[Draft]) -> dict[Draft, list[str]]:
    """What each was ever flagged for, and what the rules find in it now: one may have been added since it was saved."""
    rules = _rules(organization)
    return {
        draft: list(dict.fromkeys([*draft.hazards, *dict(core.find_hazards(draft.description, rules))]))
        for draft in drafts
    }


def flag(organization: Organization, text: str, draft: Draft | None = None) -> list[Hazard]:
    """The hazards in this text, with any that its draft was ever flagged for: rewording a report clears nothing."""
    phrases = dict.fromkeys(draft.hazards if draft else (), "")
    if draft and (last := draft.runs.first()):
        phrases |= {hazard.name: hazard.phrase for hazard in last.as_suggestion().hazards}
    phrases |= dict(core.find_hazards(text, _rules(organization)))
    advice = {"message": instruction(organization), "emergency_phone": organization.emergency_phone}
    return [Hazard(name=name, phrase=phrase, **advice) for name, phrase in phrases.items()]


def instruction(organization: Organization) -> str:
    number = organization.emergency_phone
    return f"Phone the emergency line first{f': {number}' if number else ''}."


def list_defaults(organization: Organization) -> None:
    """Gives each default rule a row, so that an admin can edit it."""
    listed = set(organization.hazard_rules.values_list("name", flat=True))
    rows = [
        HazardRule(organization=organization, name=name, phrases="\n".join(phrases))
        for name, phrases in core.DEFAULT_RULES
        if name not in listed
    ]
    HazardRule.objects.bulk_create(rows, ignore_conflicts=True)


def _rules(organization: Organization) -> list[core.HazardRule]:
    """A default holds until a row of its name says otherwise, so a new organization is never without rules."""
    own = {rule.name: rule.lines if rule.is_active else () for rule in organization.hazard_rules.all()}
    return [core.HazardRule(*rule) for rule in (dict(core.DEFAULT_RULES) | own).items()]
