import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from recovery import clock, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.errors import AlreadyReported, Invalid, Stale
from recovery.models import Operation
from recovery.web import pages
from review.cases import casework, decisions
from review.cases.handoff import Handoff
from review.forms import AssignForm, DecisionForm, NoteForm, SnoozeForm


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    if request.method != "POST":
        return _page(request, access, operation_id)
    operation, form, later = _case(access, operation_id), DecisionForm(request.POST), None
    if form.is_valid():
        with pages.refusals_in(form):
            try:
                decided = decisions.decide(access=access, operation=operation, **form.cleaned_data)
            except AlreadyReported as refusal:
                later = refusal.earlier
                raise
            messages.success(request, f"Recorded. {decided.events.filter(actor=access.user).last()}")
            return redirect("review:case", operation_id)
    return _page(request, access, operation_id, form=form, later_report=later)


@require_POST
@page(Role.REVIEWER)
def add_note(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation, form = _case(access, operation_id), NoteForm(request.POST, prefix="case")
    if form.is_valid():
        with pages.refusals_in(form):
            casework.add_note(access=access, operation=operation, text=form.cleaned_data["note"])
            messages.success(request, "Your note is added.")
            return redirect("review:case", operation_id)
    return _page(request, access, operation_id, note_form=form)


@require_POST
@page(Role.REVIEWER)
def assign(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation, form = _case(access, operation_id), AssignForm(request.POST)
    if not form.is_valid():
        raise Invalid({"owner": "Choose one of the reviewers who can decide this case."})
    try:
        casework.assign(access=access, operation=operation, **form.cleaned_data)
    except Stale as refusal:
        messages.warning(request, str(refusal))
    return redirect("review:case", operation_id)


@require_POST
@page(Role.REVIEWER)
def snooze(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation, form = _case(access, operation_id), SnoozeForm(request.POST)
    if not form.is_valid():
        raise Invalid({"hours": "A case can be snoozed for a whole number of hours, up to a week."})
    casework.snooze(access=access, operation=operation, hours=form.cleaned_data["hours"])
    return redirect("review:case", operation_id)


@require_safe
@page(Role.REVIEWER)
def export(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation = _case(access, operation_id)
    response = JsonResponse(Handoff(access, operation, clock.now()).export(), json_dumps_params={"indent": 2})
    response["Content-Disposition"] = str(content_disposition_header(True, f"{operation.reference}.json"))
    return response


@never_cache  # or a reading would go unlogged
@require_safe
@page(Role.REVIEWER)
def raw_evidence(request: HttpRequest, access: Access, operation_id: uuid.UUID, evidence_id: uuid.UUID) -> HttpResponse:
    evidence = get_object_or_404(_case(access, operation_id).evidence, pk=evidence_id)
    raw = casework.read_raw(access=access, evidence=evidence)
    body = bytes(raw.body).decode(errors="backslashreplace") if raw else ""
    return render(request, "review/evidence.html", {"evidence": evidence, "raw": raw, "body": body})


def _case(access: Access, operation_id: uuid.UUID) -> Operation:
    related = ("organization", "unit", "provider", "contract", "payload", "author", "submitter", "owner", "original")
    return get_object_or_404(queries.reviewable(access).select_related(*related), pk=operation_id)


def _page(request: HttpRequest, access: Access, operation_id: uuid.UUID, **shown: Any) -> HttpResponse:
    operation = _case(access, operation_id)
    case = Handoff(access, operation, clock.now())
    context = {
        "operation": operation,
        "case": case,
        "allowed": [option for option in case.options if not option.objection],
        "deciders": lambda: casework.deciders_of(operation),
        "form": DecisionForm(),
        "note_form": NoteForm(prefix="case"),
        "refreshed": pages.is_poll(request),
    }
    steps = list(operation.steps.order_by("pk").values_list("revision"))
    news = operation.revision, operation.status, steps, case.options, case.is_overdue, len(case.notes)
    version = pages.fingerprint(*news)
    return pages.live(request, "review/case.html", "review/case_live.html", context | shown, version=version)
