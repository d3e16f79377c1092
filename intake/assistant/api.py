"""The API's route for suggestions."""

import uuid

from django.shortcuts import get_object_or_404
from ninja import Router
from pydantic import BaseModel, ConfigDict, Field

from intake.assistant.schemas import Suggestion
from intake.assistant.suggestions import TEXT_LIMIT, suggest
from intake.models import Draft
from intake.places.positions import position_of
from recovery.web.schemas import ApiRequest

router = Router()


class SuggestionIn(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    text: str = Field(description=f"What the caller said, in at most {TEXT_LIMIT:,} characters.")
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)
    draft_id: uuid.UUID | None = Field(default=None, description="A draft of yours, to record the run against.")
    with_llm: bool = Field(default=True, description="False keeps to the default assistant.")


@router.post("/suggestions", response=Suggestion)
def make_suggestion(request: ApiRequest, body: SuggestionIn) -> Suggestion:
    access, position, draft = request.auth, position_of(body.latitude, body.longitude), None
    if body.draft_id:
        draft = get_object_or_404(Draft.of(access), pk=body.draft_id)
    return suggest(access=access, text=body.text, position=position, draft=draft, with_llm=body.with_llm)
