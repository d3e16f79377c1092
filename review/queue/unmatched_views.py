from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from recovery import ledger, queries
from recovery.authority.access import Access
from recovery.authority.models import Role
from recovery.authority.web import page
from recovery.web import pages
from review.forms import NoteForm


@require_safe
@page(Role.REVIEWER)
def index(request: HttpRequest, access: Access) -> HttpResponse:
    receipts = queries.unmatched_receipts(access).select_related("provider").defer("body")
    return render(request, "review/unmatched.html", {"page": Paginator(receipts, 50).get_page(request.GET.get("page"))})


@require_http_methods(["GET", "HEAD", "POST"])
@page(Role.REVIEWER)
def show(request: HttpRequest, access: Access, receipt_id: int) -> HttpResponse:
    receipt = get_object_or_404(queries.unmatched_receipts(access), pk=receipt_id)
    form = NoteForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with pages.refusals_in(form):
            ledger.acknowledge_unmatched(access=access, receipt=receipt, note=form.cleaned_data["note"])
            messages.success(request, f"{receipt} is acknowledged.")
            return redirect("review:unmatched")
    return render(request, "review/unmatched_receipt.html", {"receipt": receipt, "form": form})
