from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from recovery import clock, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.errors import Invalid
from recovery.web import pages
from review.queue import rechecks
from review.queue.forms import QueueFilter
from review.queue.queue import Queue

PAGE_SIZE = 50
UNMATCHED_SHOWN = 20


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
