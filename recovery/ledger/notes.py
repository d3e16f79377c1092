from recovery.errors import Invalid
from recovery.rules.payload import clean_text

NOTE_LIMIT = 2000


def required_note(note: str, *, field: str = "note") -> str:
    note = clean_text(note)
    if not note:
        raise Invalid({field: f"Write a {field} that says what you checked or why."})
    if len(note) > NOTE_LIMIT:
        raise Invalid({field: f"The {field} can have {NOTE_LIMIT:,} characters at most. It has {len(note):,}."})
    return note
