"""The check before sending: what will be approved, and what may have been reported already."""

import uuid

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from intake.assistant import gaps, hazards
from intake.catalogue import attributes
from intake.drafts import drafts, earlier_reports, forms, validation
from intake.drafts.earlier_reports import Earlier, Problem, Reach
from intake.drafts.forms import DraftForm, SubmitForm
from intake.models import Draft
from intake.steps import photos
from recovery import clock, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.errors import Invalid, Stale
from recovery.web import pages


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.STAFF)
def check(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    form = SubmitForm(request.POST if request.method == "POST" else None)
    draft = get_object_or_404(Draft.of(access), pk=draft_id)
    if draft.state == Draft.OPEN and "photos" in request.FILES:
        return _add_photos_first(request, access, draft)
    # Autosave keeps a half-typed e-mail address, so the caller's details are checked here too.
    is_whole = (
        draft.state == Draft.OPEN and DraftForm(access=access, typed=forms.typed_of(draft), checking=True).is_valid()
    )
    if is_whole and form.is_valid():
        with pages.refusals_in(form):
            _require_all_shown(access, draft, form.cleaned_data.pop("shown").split())
            return redirect("status", drafts.submit(access=access, draft_id=draft_id, **form.cleaned_data).pk)
        draft = Draft.of(access).get(pk=draft_id)

    if draft.state != Draft.OPEN:
        return redirect("draft", draft_id)
    try:
        checked = validation.check(access, drafts.as_submitted(draft))
    except Invalid as invalid:
        messages.error(request, f"This draft is not ready. {invalid}")
        return redirect("draft", draft_id)
    if not is_whole:
        messages.error(request, "This draft is not ready. Check the caller's details and the category's questions.")
        return redirect("draft", draft_id)

    likely = _earlier(access, checked)
    route = queries.route_for(access.organization, checked.category.code, checked.area)
    context = {
        "form": form,
        "draft": draft,
        "checked": checked,
        "answers": attributes.readable(checked.category, checked.content.get("attributes", {})),
        "earlier": likely,
        "readable": earlier_reports.readable(access, likely),
        "outside": gaps.outside(access.organization, Problem.of(access, checked).position),
        "guarded": any(one.guarded for one in likely),
        "route": route,
        "hazards": hazards.of_draft(draft),
        "instruction": hazards.instruction(access.organization),
        "line_phoned": checked.content.get("line_phoned"),
    }
    return render(request, "intake/check.html", context)


def _earlier(access: Access, checked: validation.Checked) -> list[Earlier]:
    return earlier_reports.likely(access.organization, Problem.of(access, checked), clock.now(), Reach.STREET)


def _add_photos_first(request: HttpRequest, access: Access, draft: Draft) -> HttpResponse:
    """They were chosen and not added. An approval covers only the photos that were on the page."""
    try:
        photos.add(access=access, draft_id=draft.pk, uploads=request.FILES.getlist("photos"))
        messages.warning(request, "Nothing was submitted yet. Your photos are added: check them, then submit.")
    except Invalid as fault:
        messages.error(request, f"Nothing was submitted. {fault}")
    return redirect("check", draft.pk)


def _require_all_shown(access: Access, draft: Draft, shown: list[str]) -> None:
    """What the clerk said of the reports on the page says nothing of one that has come in since."""
    for one in _earlier(access, validation.check(access, drafts.report_of(draft))):
        if one.operation.reference not in shown:
            raise Stale(f"Nothing was submitted. Read {one.operation.reference} first: it may be the same problem.")
