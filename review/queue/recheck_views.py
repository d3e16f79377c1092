import uuid

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_http_methods

from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.web import pages
from review.models import Recheck
from review.queue import rechecks
from review.queue.forms import GroupDecisionForm

MOST_MESSAGES = 10


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show(request: HttpRequest, access: Access, recheck_id: uuid.UUID) -> HttpResponse:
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
