"""The draft form. Every press of a button, and every pause in typing, saves the draft first."""

import uuid
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from intake.assistant import asset_search, hazards, llm, suggestions
from intake.assistant.schemas import Suggestion
from intake.catalogue import catalogue
from intake.drafts import caller_details, drafts, forms, validation
from intake.drafts.forms import DraftForm, Typed
from intake.models import Draft
from recovery.authority.access import Access
from recovery.authority.models import Role, Scope
from recovery.authority.web import page
from recovery.errors import Invalid, Refusal
from recovery.web import pages

SEARCH_LIMIT = 200


@never_cache  # each visit needs a draft id of its own
@require_safe
@page()
def home(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.is_staff and (access.is_reviewer or access.is_admin):
        return redirect("review:queue" if access.is_reviewer else "admin:index")
    access.require(Role.STAFF, Scope.DRAFT)
    return render(request, "intake/draft.html", _context(access, uuid.uuid4(), DraftForm(access=access, typed={})))


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.STAFF)
def edit(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    draft = drafts.mine(access).filter(pk=draft_id).first()
    if request.method != "POST":
        return _reopen(request, access, draft_id, draft)
    typed, action = forms.typed_in(request.POST, access), request.POST.get("action")
    if draft and draft.state != Draft.OPEN:
        if draft.operation and _is_unchanged(draft, typed):
            return _go_to(request, reverse("status", args=[draft.operation_id]))
        ended = f"was submitted as {draft.operation}, which is unchanged" if draft.operation else "was discarded"
        messages.warning(request, f"The draft that you were editing {ended}. What you typed is now a new draft.")
        draft_id, action = uuid.uuid4(), "reopen"

    suggestion, saved = None, False
    try:
        typed, suggestion = _save_and_suggest(access, draft_id, typed, with_llm=action == "suggest")
        if action == "tidy" and suggestion:
            typed, suggestion = _save_and_suggest(access, draft_id, typed | {"description": suggestion.description})
        saved = True
    except Invalid:
        action = "check"  # too long to keep, and checking says where
    if action == "reopen":
        return _go_to(request, reverse("draft", args=[draft_id]))
    if action == "save":
        messages.success(request, "Your draft is saved. Nothing has been sent.")
        return redirect("requests")
    form = DraftForm(access=access, typed=typed, checking=action == "check")
    if form.is_bound:
        with pages.refusals_in(form):
            validation.check(access, forms.report_in(typed))
        if form.is_valid() and saved:
            return redirect("check", draft_id)
    context = _context(access, draft_id, form, suggestion) | {"saved": saved, "refused": not saved, "action": action}
    return render(request, "intake/draft.html", context)


@require_POST
@page(Role.STAFF)
def autosave(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    """Answers with the parts of the form that follow from what was typed.

    HTMX shows only a 200, so a refusal is one too. The header tells the device that it can let go of its copy.
    """
    try:
        typed, suggestion = _save_and_suggest(access, draft_id, forms.typed_in(request.POST, access))
    except Refusal as refusal:
        return render(request, "intake/draft_saved.html", {"refusal": refusal})
    context = _context(access, draft_id, DraftForm(access=access, typed=typed), suggestion)
    response = render(request, "intake/draft_live.html", context | {"saved": True})
    response["Draft-Saved"] = "true"
    return response


@require_POST
@page(Role.STAFF)
def discard(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    drafts.discard(access=access, draft_id=get_object_or_404(drafts.mine(access), pk=draft_id).pk)
    messages.success(request, "The draft is discarded. Nothing was sent.")
    return redirect("requests")


def _is_unchanged(draft: Draft, typed: Typed) -> bool:
    return (forms.report_in(typed), forms.caller_in(typed)) == (
        drafts.report_of(draft),
        caller_details.details_of(draft),
    )


def _go_to(request: HttpRequest, address: str) -> HttpResponse:
    """A script that followed a redirect itself would use up the messages."""
    return HttpResponseClientRedirect(address) if "HX-Request" in request.headers else redirect(address)


def _reopen(request: HttpRequest, access: Access, draft_id: uuid.UUID, draft: Draft | None) -> HttpResponse:
    """An id that has no draft yet gets an empty form, which the device may have unsaved text for."""
    if draft and draft.operation_id:
        return redirect("status", draft.operation_id)
    if draft and draft.state == Draft.DISCARDED:
        messages.info(request, "That draft was discarded.")
        return redirect("home")
    run = draft.runs.first() if draft else None
    form = DraftForm(access=access, typed=forms.typed_of(draft) if draft else {})
    context = _context(access, draft_id, form, run.as_suggestion() if run else None)
    return render(request, "intake/draft.html", context | {"saved": draft is not None})


def _save_and_suggest(
    access: Access, draft_id: uuid.UUID, typed: Typed, *, with_llm: bool = False
) -> tuple[Typed, Suggestion | None]:
    draft, suggestion = _save(access, draft_id, typed), None
    if draft.description:
        position = forms.position_in(typed["position"])
        suggestion = suggestions.suggest(
            access=access, text=draft.description, position=position, draft=draft, with_llm=with_llm
        )
    named = catalogue.find_asset(access.organization, typed["search"]) if typed["search"] else None
    proposed = forms.with_proposals(typed, suggestion, named.reference if named else "")
    if proposed != typed:
        _save(access, draft_id, proposed)
    return proposed, suggestion


@transaction.atomic
def _save(access: Access, draft_id: uuid.UUID, typed: Typed) -> Draft:
    drafts.save(access=access, draft_id=draft_id, report=forms.report_in(typed))
    return caller_details.save(access=access, draft_id=draft_id, details=forms.caller_in(typed))


def _context(
    access: Access, draft_id: uuid.UUID, form: DraftForm, suggestion: Suggestion | None = None
) -> dict[str, Any]:
    organization, typed = access.organization, form.initial
    search, position = typed.get("search", "")[:SEARCH_LIMIT], forms.position_in(typed.get("position", ""))
    assets: list[Any] = list(suggestion.assets) if suggestion else []
    if search or (position and not suggestion):
        assets = asset_search.find_assets(organization, search, position)
    chosen = catalogue.find_asset(organization, typed["asset"]) if typed.get("asset") else None
    if chosen and chosen.reference not in [asset.reference for asset in assets]:
        assets.insert(0, chosen)
    draft = drafts.mine(access).filter(pk=draft_id).first()
    given = {name for name, value in typed.items() if value} | ({"asset"} if typed.get("address") else set())
    return {
        "form": form,
        "missing": [gap for gap in suggestion.missing if gap.field not in given] if suggestion else [],
        "draft_id": draft_id,
        "suggestion": suggestion,
        "assets": assets,
        "chosen_asset": chosen.reference if chosen else "",
        "hazards": hazards.of_draft(draft) if draft else [],
        "instruction": hazards.instruction(organization),
        "has_llm": llm.is_configured(),
    }
