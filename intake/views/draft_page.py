"""The draft form. Every press of a button, and every pause in typing, saves the draft first."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe
from django_htmx.http import HttpResponseClientRedirect

from intake.assistant import asset_search, hazards, llm, suggestions
from intake.assistant.schemas import Suggestion
from intake.catalogue import catalogue
from intake.drafts import drafts, edits, forms, validation
from intake.drafts.edits import Edit
from intake.drafts.forms import DraftForm, Typed
from intake.models import Draft
from intake.places.notation import position_in
from recovery.authority.access import Access
from recovery.authority.models import Role, Scope
from recovery.authority.web import page
from recovery.errors import Invalid, NotAllowedNow, Refusal, Stale
from recovery.web import pages

SEARCH_LIMIT = 200


@never_cache  # each visit needs a draft id of its own
@require_safe
@page()
def home(request: HttpRequest, access: Access) -> HttpResponse:
    if not access.is_staff and (access.is_reviewer or access.is_admin):
        return redirect("review:queue" if access.is_reviewer else "admin:index")
    access.require(Role.STAFF, Scope.DRAFT)
    context = _context(access, uuid.uuid4(), DraftForm(access=access, typed={}))
    return render(request, "intake/draft.html", context | {"edit": Edit.first(revision=0)})


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.STAFF)
def edit(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    draft = Draft.of(access).filter(pk=draft_id).first()
    if request.method != "POST":
        return _reopen(request, access, draft_id, draft)
    typed, action = forms.typed_in(request.POST, access), request.POST.get("action")
    if draft and draft.operation and edits.is_saved(draft, typed):
        return _go_to(request, reverse("status", args=[draft.operation_id]))

    opened, stamp, suggestion, saved = draft_id, edits.edit_in(request.POST), None, None
    while not saved:
        try:
            typed, suggestion, saved = _save_and_suggest(access, draft_id, typed, stamp, action)
        except (Stale, NotAllowedNow):
            draft_id, stamp = edits.branch(draft_id, stamp)
            action = "reopen"
        except Invalid:
            action = "check"  # too long to keep, and checking says where
            break
    if draft_id != opened:
        messages.warning(request, _why_branched(Draft.of(access).get(pk=opened)))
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
    return render(request, "intake/draft.html", context | {"edit": Edit.first(saved.revision) if saved else stamp})


@require_POST
@page(Role.STAFF)
def autosave(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    """Answers with the parts of the form that follow from what was typed.

    HTMX shows only a 200, so a refusal is one too. The header has the new revision, and tells the device that it
    can let go of its copy.
    """
    typed = forms.typed_in(request.POST, access)
    try:
        typed, suggestion, saved = _save_and_suggest(access, draft_id, typed, edits.edit_in(request.POST))
    except Refusal as refusal:
        return render(request, "intake/draft_saved.html", {"refusal": refusal})
    context = _context(access, draft_id, DraftForm(access=access, typed=typed), suggestion)
    response = render(request, "intake/draft_live.html", context | {"saved": True})
    response["Draft-Saved"] = str(saved.revision)
    return response


@require_POST
@page(Role.STAFF)
def discard(request: HttpRequest, access: Access, draft_id: uuid.UUID) -> HttpResponse:
    drafts.discard(access=access, draft_id=get_object_or_404(Draft.of(access), pk=draft_id).pk)
    messages.success(request, "The draft is discarded. Nothing was sent.")
    return redirect("requests")


def _why_branched(draft: Draft) -> str:
    if draft.state == Draft.OPEN:
        return format_html(
            "The draft that you were editing was changed somewhere else, and is kept as it was saved there. "
            'What you typed is now a new draft. Compare it with <a class="govuk-link" href="{}">the other draft</a>, '
            "and submit only one.",
            reverse("draft", args=[draft.pk]),
        )
    ended = f"was submitted as {draft.operation}, which is unchanged" if draft.operation else "was discarded"
    return f"The draft that you were editing {ended}. What you typed is now a new draft."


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
    context |= {"saved": draft is not None, "edit": Edit.first(draft.revision if draft else 0)}
    return render(request, "intake/draft.html", context)


def _save_and_suggest(
    access: Access, draft_id: uuid.UUID, typed: Typed, stamp: Edit, action: str | None = None
) -> tuple[Typed, Suggestion | None, Draft]:
    draft, suggestion = edits.save(access=access, draft_id=draft_id, typed=typed, edit=stamp), None
    if draft.description:
        position = position_in(typed["position"])
        suggestion = suggestions.suggest(
            access=access, text=draft.description, position=position, draft=draft, with_llm=action == "suggest"
        )
    named = catalogue.find_asset(access.organization, typed["search"]) if typed["search"] else None
    proposed = forms.with_proposals(typed, suggestion, named.reference if named else "")
    stamp = stamp._replace(revision=draft.revision)  # the assistant takes time, in which another page may save
    if action == "tidy" and suggestion:
        return _save_and_suggest(access, draft_id, proposed | {"description": suggestion.description}, stamp)
    if proposed != typed:
        draft = edits.save(access=access, draft_id=draft_id, typed=proposed, edit=stamp)
    return proposed, suggestion, draft


def _context(
    access: Access, draft_id: uuid.UUID, form: DraftForm, suggestion: Suggestion | None = None
) -> dict[str, Any]:
    organization, typed = access.organization, form.initial
    search, position = typed.get("search", "")[:SEARCH_LIMIT], position_in(typed.get("position", ""))
    assets: list[Any] = list(suggestion.assets) if suggestion else []
    if search or (position and not suggestion):
        assets = asset_search.find_assets(organization, search, position)
    chosen = catalogue.find_asset(organization, typed["asset"]) if typed.get("asset") else None
    if chosen and chosen.reference not in [asset.reference for asset in assets]:
        assets.insert(0, chosen)
    draft = Draft.of(access).filter(pk=draft_id).first()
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
