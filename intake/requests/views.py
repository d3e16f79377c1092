"""Following a request after it is submitted: the list, the status page, cancelling and phoning it through."""

import heapq
import uuid
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef
from django.db.models.functions import JSONObject
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import retarget

from intake.assistant import hazards
from intake.catalogue import attributes
from intake.fields import CharField
from intake.models import Caller
from intake.requests import phone_script, polls
from intake.steps.family import Family
from recovery import clock, database, ledger, queries
from recovery.authority.access import Access
from recovery.authority.web import page
from recovery.errors import NotAllowedNow
from recovery.guard import earlier_reports
from recovery.models import Operation, RepairChange
from recovery.rules import wording
from recovery.rules.reasons import Reason
from recovery.rules.states import Action
from recovery.rules.wording import Dispatch
from recovery.targets import Targets
from recovery.web import pages
from recovery.web.schemas import repair_of

_SHOWN = ("payload", "repair", "listing", "unit", "contract", "provider__contract", "organization", "draft")


class PhoneForm(forms.Form):
    note = CharField(
        label="Who took the call, and what number did they give?",
        help_text="It stays in the record for good, so leave the caller's details out.",
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )


@never_cache
@require_safe
@page()
def status(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    version, pace, now = polls.poll(access, operation_id)
    if pages.has_seen(request, version):
        return _no_news(request, version, pace)
    changes = RepairChange.objects.filter(operation=OuterRef("pk"))
    found = queries.operations(access).select_related(*_SHOWN)
    as_json = JSONObject(**{name: name for name in ("id", "operation_id", "status", "stage", "created_at")})
    operation: Any = get_object_or_404(
        found.annotate(changes=ArraySubquery(changes.values(json=as_json))), pk=operation_id
    )
    family, events = Family(operation), list(operation.events.select_related("actor"))
    repairs = [database.loaded(RepairChange, row) for row in operation.changes]
    context = {
        "operation": operation,
        "family": family,
        "now": now,
        "corrected": family.corrected,
        "pace": pace,
        "may_phone": _may_phone(operation),
        "events": list(heapq.merge(events, repairs, key=lambda one: one.created_at)),
        "by_hand": next((one for one in reversed(events) if one.reason == Reason.WITHDRAWN_BY_HAND), None),
        "repair": repair_of(operation, Targets(operation.organization_id, now)),
        "sentence": phone_script.sentence(operation),
        "spelled": phone_script.spelled(wording.speaker(operation, operation.linked).reference),
    }
    if not pages.is_poll(request):
        context |= _report(access, family)
    return pages.live(request, "intake/status.html", "intake/status_live.html", context, version=version)


@require_http_methods(["GET", "HEAD", "POST"])
@page()
def cancel(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation = queries.operation(access, operation_id)
    if request.method != "POST":
        return render(request, "intake/cancel.html", {"operation": operation})
    phoning = {"phoning": ledger.stop_for_phoning, "not_phoned": ledger.give_up_phoning}
    stop = next((phoning[button] for button in phoning if button in request.POST), ledger.cancel)
    try:
        stop(access=access, operation=operation)
    except NotAllowedNow as refusal:
        messages.error(request, str(refusal))
    return redirect("phone" if "phoning" in request.POST else "status", operation_id)


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@page()
def phone(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    """Streetdesk is stopped before the call is made, or it could send the request while the clerk is talking."""
    operation = queries.operation(access, operation_id, action=Action.CREATE)
    form = PhoneForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with pages.refusals_in(form):
            ledger.record_phone_report(access=access, operation=operation, note=form.cleaned_data["note"])
            messages.success(request, "Your call is recorded. Streetdesk will not send this request.")
            return redirect("status", operation_id)
    script = operation.intended_content
    alike = earlier_reports(access.organization, asset=script["asset"], category=script["category"], now=clock.now())
    later = alike.filter(created_at__gt=operation.created_at).first()
    context = {"operation": operation, "form": form, "script": script, "later": later}
    return render(request, "intake/phone.html", context | _report(access, Family(operation)))


@require_POST
@page()
def line_phoned(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    ledger.record_line_phoned(access=access, operation=queries.operation(access, operation_id, action=Action.CREATE))
    return redirect("status", operation_id)


def _no_news(request: HttpRequest, version: str, pace: int) -> HttpResponse:
    """A new pace replaces the poll alone. Drawing the whole status costs several times as much."""
    if request.GET.get("pace") == str(pace):
        return HttpResponse(status=204)
    return retarget(render(request, "intake/status_poll.html", {"version": version, "pace": pace}), "#poll")


def _may_phone(operation: Operation) -> bool:
    is_in_hand = operation.status.dispatch == Dispatch.RECEIVED or operation.phoned_at or operation.superseded
    return operation.action == Action.CREATE and not is_in_hand and not operation.surfaced_original


def _report(access: Access, family: Family) -> dict[str, Any]:
    organization, operation = access.organization, family.request
    answers, draft = operation.content.get("attributes", {}), getattr(operation, "draft", None)
    category = organization.categories.filter(code=operation.category).first() if answers else None
    return {
        "answers": attributes.readable(category, answers),
        "draft": draft if draft and draft.author_id == access.user.pk else None,
        "callers": Caller.objects.filter(operation__in=family.requests),
        "hazards": family.hazards,
        "instruction": hazards.instruction(organization),
        "line_phoned": operation.line_phoned,
    }
