import uuid
from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from recovery import clock, ledger, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.errors import Invalid
from recovery.models import Operation
from recovery.rules.review_options import Decision
from recovery.web import pages
from review.forms import NoteForm
from review.models import Recheck
from review.queue import rechecks
from review.queue.forms import GroupDecisionForm, QueueFilter
from review.queue.queue import Queue

PAGE_SIZE = 50
UNMATCHED_SHOWN = 20
MOST_MESSAGES = 10
ROUND = 20


@require_safe
@page(Role.REVIEWER)
def show(request: HttpRequest, access: Access) -> HttpResponse:
    queue, form = Queue.of(access, clock.now()), QueueFilter(request.GET, access=access)
    found = queue.filtered(form.cleaned_data) if form.is_valid() else queue.cases.none()
    listed = queries.with_links(found).select_related("unit", "provider", "payload")
    shown = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    groups: dict[object, list[object]] = {}
    for case in shown:
        groups.setdefault(queue.outages.get(case.outage), []).append(case)
    unmatched = queries.unmatched_receipts(access)
    context = {
        "form": form,
        "page": shown,
        "groups": list(groups.items()),
        "with_receipts": [
            case for case in shown if rechecks.is_found(case) and access.user.pk not in case.cannot_decide
        ],
        "now": queue.now,
        "counts": queue.counts(),
        "outages": queue.by_outage(),
        "unmatched": unmatched.count(),
        "first_unmatched": unmatched.defer("body")[:UNMATCHED_SHOWN],
        "most_cases": rechecks.MOST_CASES,
        "narrowed": any(request.GET.get(field.name) for field in form.visible_fields() if field.name != "q"),
    }
    if text := form.cleaned_data.get("q"):
        named = queries.reviewable(access).filter(pk__in=queries.named_by(access.organization, text))
        context["others"] = named.exclude(pk__in=found.values("pk")).select_related("payload")[:PAGE_SIZE]
    rows = [(case.pk, case.revision, case.owned_by, case.outage) for case in shown]
    minute = queue.now.strftime("%H%M") if rows else ""  # ages are shown in minutes
    version = pages.fingerprint(rows, minute, *(context[name] for name in ("counts", "outages", "unmatched")))
    return pages.live(request, "review/queue.html", "review/queue_live.html", context, version=version)


@require_POST
@page(Role.REVIEWER)
def check_again(request: HttpRequest, access: Access) -> HttpResponse:
    """The cases that were ticked, or all that the filters in the address match."""
    queue, form = Queue.of(access, clock.now()), QueueFilter(request.GET, access=access)
    if "decision" in request.POST:
        return _confirm_listed(request, access)
    try:
        if "all" in request.POST:
            cases = queue.filtered(form.cleaned_data) if form.is_valid() else queue.cases.none()
        else:
            cases = queue.cases.filter(pk__in=request.POST.getlist("case"))
        return redirect("review:recheck", rechecks.start(access=access, cases=cases).pk)
    except (Invalid, ValidationError):
        messages.error(request, "Tick at least one open case to check.")
        return redirect(f"{reverse('review:queue')}?{request.GET.urlencode()}")


def _confirm_listed(request: HttpRequest, access: Access) -> HttpResponse:
    """Their receipts are there already, so nothing is left to look up."""
    form = GroupDecisionForm(request.POST)
    if form.is_valid():
        seen = dict(list(form.cleaned_data["seen"].items())[:PAGE_SIZE])
        if listed := queries.reviewable(access).filter(pk__in=seen, receipt_arrived=True):
            recheck = rechecks.start(access=access, cases=listed)
            note, decision = rechecks.FOUND.note, Decision.CONFIRM
            _tell(
                request, *rechecks.decide_all(access=access, recheck=recheck, decision=decision, seen=seen, note=note)
            )
    return redirect(f"{reverse('review:queue')}?{request.GET.urlencode()}")


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show_recheck(request: HttpRequest, access: Access, recheck_id: uuid.UUID) -> HttpResponse:
    recheck = get_object_or_404(Recheck, organization=access.organization, pk=recheck_id)
    form = GroupDecisionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with pages.refusals_in(form):
            return _decide(request, access, recheck, **form.cleaned_data)
    progress = rechecks.progress(access, recheck)
    version = pages.fingerprint([(case.pk, case.revision) for _, cases in progress.groups for case in cases])
    context = {"recheck": recheck, "progress": progress, "form": form}
    whole = "review/recheck_live.html" if "HX-Request" in request.headers else "review/recheck.html"
    return pages.live(request, whole, "review/recheck_live.html", context, version=version)


def _decide(
    request: HttpRequest, access: Access, recheck: Recheck, seen: dict[uuid.UUID, int], done: int | None, **asked: Any
) -> HttpResponse:
    """A page with a script decides a few at a time, and shows how far it is. Any other has them all done at once."""
    in_rounds, cases = "HX-Request" in request.headers, list(seen.items())
    now, later = (cases[:ROUND], cases[ROUND:]) if in_rounds else (cases, [])
    decided, refused = rechecks.decide_all(access=access, recheck=recheck, seen=dict(now), **asked)
    done = (done or 0) + decided
    _tell(request, 0 if later else done, refused)
    if later:
        context = {"recheck": recheck, "later": later, "done": done, "total": done + len(later), **asked}
        return render(request, "review/recheck_round.html", context)
    return (HttpResponseClientRedirect if in_rounds else redirect)(reverse("review:recheck", args=[recheck.pk]))


def _tell(request: HttpRequest, decided: int, refused: list[tuple[Operation, str]]) -> None:
    if decided:
        messages.success(request, f"Your decision is recorded on {decided} case{pluralize(decided)}.")
    for case, reason in refused[:MOST_MESSAGES]:
        messages.warning(request, f"{case.reference} was left as it was. {reason}")
    if unlisted := len(refused[MOST_MESSAGES:]):
        messages.warning(request, f"So were {unlisted} more, which are still listed below.")


@require_safe
@page(Role.REVIEWER)
def list_unmatched(request: HttpRequest, access: Access) -> HttpResponse:
    receipts = queries.unmatched_receipts(access).select_related("provider").defer("body")
    return render(request, "review/unmatched.html", {"page": Paginator(receipts, 50).get_page(request.GET.get("page"))})


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show_unmatched(request: HttpRequest, access: Access, receipt_id: int) -> HttpResponse:
    receipt = get_object_or_404(queries.unmatched_receipts(access, acknowledged_too=True), pk=receipt_id)
    form = NoteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with pages.refusals_in(form):
            ledger.acknowledge_unmatched(access=access, receipt=receipt, note=form.cleaned_data["note"])
            messages.success(request, f"{receipt} is acknowledged.")
            return redirect("review:unmatched")
    return render(request, "review/unmatched_receipt.html", {"receipt": receipt, "form": form})
