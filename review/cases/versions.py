"""The page for a correction whose request has changed at the provider."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from recovery import clock, ledger, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.ledger.snapshots import facts_for_review
from recovery.models import Operation
from recovery.rules.review_options import objection_to_new_version
from recovery.rules.states import Action
from recovery.web import pages
from review.cases import consequences
from review.forms import VersionForm


@page(Role.REVIEWER)
def approve_version(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    correction = queries.case(access, operation_id, action=Action.AMEND)
    assert correction.parent is not None
    form = VersionForm(request.POST or None)
    if form.is_valid():
        with pages.refusals_in(form):
            new = ledger.approve_version(access=access, operation=correction, **form.cleaned_data)
            messages.success(request, f"The correction is approved anew, as {new}.")
            return redirect("review:case", new.pk)
    now = consequences.standing(correction.parent, correction.target) if correction.target else None
    # Whatever was posted before, the next approval is for the version that this page shows.
    seen = {"revision": correction.revision, "version": now.found.version if now and now.found else None}
    form.initial = seen
    form.data = {**request.POST.dict(), **seen} if form.is_bound else form.data
    context = {
        "operation": correction,
        "now": now,
        "rows": _compared(correction, correction.parent, now.found.values if now and now.found else {}),
        "obstacle": _obstacle_to_new_version(correction),
        "form": form,
    }
    return render(request, "review/version.html", context)


def _obstacle_to_new_version(correction: Operation) -> str:
    found = objection_to_new_version(facts_for_review(correction, correction.attempts.all()), clock.now())
    return found.sentence if found else ""


def _compared(correction: Operation, request: Operation, theirs: dict[str, str]) -> list[tuple[str, Any, Any, Any]]:
    """Each value as we last sent it, as the provider has it now, and as the correction would make it."""
    ours = request.corrected_content
    return [
        (name.capitalize(), ours.get(name), theirs.get(name), correction.content.get(name))
        for name in ("asset", "category", "description")
    ]
