from recovery.errors import Invalid
from recovery.rules.payload import clean_text

NOTE_LIMIT = 2000


def required_note(note: str) -> str:
    note = clean_text(note)
    if not note:
        raise Invalid({"note": "Write a note that says what you checked or why."})
    if len(note) > NOTE_LIMIT:
        raise Invalid({"note": f"The note can have {NOTE_LIMIT:,} characters at most. It has {len(note):,}."})
    return note
