import uuid

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from recovery import clock, ledger, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.errors import Invalid
from recovery.web import pages
from review.forms import NoteForm
from review.models import Recheck
from review.queue import rechecks
from review.queue.forms import GroupDecisionForm, QueueFilter
from review.queue.queue import Queue

PAGE_SIZE = 50
UNMATCHED_SHOWN = 20
MOST_MESSAGES = 10


@require_safe
@page(Role.REVIEWER)
def show(request: HttpRequest, access: Access) -> HttpResponse:
    queue, form = Queue.of(access, clock.now()), QueueFilter(request.GET, access=access)
    found = queue.filtered(form.cleaned_data) if form.is_valid() else queue.cases.none()
    shown = Paginator(found.select_related("unit", "provider", "payload"), PAGE_SIZE).get_page(request.GET.get("page"))
    groups: dict[object, list[object]] = {}
    for case in shown:
        groups.setdefault(queue.outages.get(case.outage), []).append(case)
    unmatched = queries.unmatched_receipts(access)
    context = {
        "form": form,
        "page": shown,
        "groups": list(groups.items()),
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
        context["others"] = named.filter(held_reason="").select_related("payload")[:PAGE_SIZE]
    rows = [(case.pk, case.revision, case.owned_by, case.outage) for case in shown]
    minute = queue.now.strftime("%H%M") if rows else ""  # ages are shown in minutes
    version = pages.fingerprint(rows, minute, *(context[name] for name in ("counts", "outages", "unmatched")))
    return pages.live(request, "review/queue.html", "review/queue_live.html", context, version=version)


@require_POST
@page(Role.REVIEWER)
def check_again(request: HttpRequest, access: Access) -> HttpResponse:
    """The cases that were ticked, or all that the filters in the address match."""
    queue, form = Queue.of(access, clock.now()), QueueFilter(request.GET, access=access)
    try:
        if "all" in request.POST:
            cases = queue.filtered(form.cleaned_data) if form.is_valid() else queue.cases.none()
        else:
            cases = queue.cases.filter(pk__in=request.POST.getlist("case"))
        return redirect("review:recheck", rechecks.start(access=access, cases=cases).pk)
    except (Invalid, ValidationError):
        messages.error(request, "Tick at least one open case to check.")
        return redirect(f"{reverse('review:queue')}?{request.GET.urlencode()}")


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show_recheck(request: HttpRequest, access: Access, recheck_id: uuid.UUID) -> HttpResponse:
    recheck = get_object_or_404(Recheck, organization=access.organization, pk=recheck_id)
    form = GroupDecisionForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with pages.refusals_in(form):
            decided, refused = rechecks.decide_all(access=access, recheck=recheck, **form.cleaned_data)
            if decided:
                messages.success(request, f"Your decision is recorded on {decided} case{pluralize(decided)}.")
            for case, reason in refused[:MOST_MESSAGES]:
                messages.warning(request, f"{case.reference} was left as it was. {reason}")
            if unlisted := len(refused[MOST_MESSAGES:]):
                messages.warning(request, f"So were {unlisted} more, which are still listed below.")
            return redirect("review:recheck", recheck_id)
    progress = rechecks.progress(access, recheck)
    context = {"recheck": recheck, "progress": progress, "form": form}
    version = pages.fingerprint([(case.pk, case.revision) for _, cases in progress.groups for case in cases])
    return pages.live(request, "review/recheck.html", "review/recheck_live.html", context, version=version)


@require_safe
@page(Role.REVIEWER)
def list_unmatched(request: HttpRequest, access: Access) -> HttpResponse:
    receipts = queries.unmatched_receipts(access).select_related("provider").defer("body")
    return render(request, "review/unmatched.html", {"page": Paginator(receipts, 50).get_page(request.GET.get("page"))})


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show_unmatched(request: HttpRequest, access: Access, receipt_id: int) -> HttpResponse:
    receipt = get_object_or_404(queries.unmatched_receipts(access), pk=receipt_id)
    form = NoteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with pages.refusals_in(form):
            ledger.acknowledge_unmatched(access=access, receipt=receipt, note=form.cleaned_data["note"])
            messages.success(request, f"{receipt} is acknowledged.")
            return redirect("review:unmatched")
    return render(request, "review/unmatched_receipt.html", {"receipt": receipt, "form": form})
