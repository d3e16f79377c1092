"""Reviewers' pages for withdrawals."""

import uuid
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from recovery import ledger, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.errors import NotAllowedNow
from recovery.ledger.withdrawals import obstacle_to_withdrawing
from recovery.models import Operation
from recovery.rules import steps
from recovery.rules.states import Action
from recovery.web import pages
from review.cases import consequences
from review.withdrawals import proposals
from review.withdrawals.forms import DropForm, ManualForm, ProposalForm


@page(Role.REVIEWER)
def propose(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation = queries.case(access, operation_id, action=Action.CREATE)
    if request.method != "POST" and not steps.offered(operation.provider.terms, Action.WITHDRAW):
        return redirect("withdraw-by-hand", operation.pk)
    if request.method != "POST" and (obstacle := obstacle_to_withdrawing(operation)):
        raise NotAllowedNow(obstacle)
    form = ProposalForm(request.POST or None, operation=operation)
    if form.is_valid():
        with pages.refusals_in(form):
            proposals.propose(access=access, operation=operation, **form.cleaned_data)
            messages.success(request, "The withdrawal is proposed. Nothing is sent until a second reviewer approves.")
            return redirect("review:case", operation.pk)
    return render(request, "withdrawals/propose.html", _situation(operation) | {"form": form})


@page(Role.REVIEWER)
def decide(request: HttpRequest, access: Access, proposal_id: uuid.UUID) -> HttpResponse:
    proposal = get_object_or_404(proposals.visible(access), pk=proposal_id)
    form = DropForm(request.POST if "drop" in request.POST else None)
    if "approve" in request.POST:
        proposals.approve(access=access, proposal=proposal)
        messages.success(request, "The withdrawal is approved. This case stays open until the service confirms it.")
    elif form.is_valid():
        with pages.refusals_in(form):
            proposals.drop(access=access, proposal=proposal, note=form.cleaned_data["note"])
            messages.success(request, "The proposal is dropped. Nothing was sent.")
    if form.errors or not (request.POST or proposal.decided_by_id):
        left = consequences.left_standing(proposal.operation, but_for=proposal.request_id)
        context = _situation(proposal.operation) | {"proposal": proposal, "form": form, "left": left}
        return render(request, "withdrawals/decide.html", context | {"is_own": proposal.proposer == access.user})
    return redirect("review:case", proposal.operation_id)


@page(Role.REVIEWER)
def by_hand(request: HttpRequest, access: Access, operation_id: uuid.UUID) -> HttpResponse:
    operation = queries.case(access, operation_id, action=Action.CREATE)
    form = ManualForm(request.POST or None)
    if form.is_valid():
        with pages.refusals_in(form):
            ledger.record_manual_withdrawal(access=access, operation=operation, note=form.cleaned_data["note"])
            messages.success(request, "The steps that you took are recorded.")
            return redirect("review:case", operation.pk)
    offered = steps.offered(operation.provider.terms, Action.WITHDRAW)
    return render(request, "withdrawals/by_hand.html", _situation(operation) | {"form": form, "offered": offered})


def _situation(operation: Operation) -> dict[str, Any]:
    return {
        "operation": operation,
        "standings": consequences.standings(operation),
        "not_undone": consequences.not_undone(operation),
    }
