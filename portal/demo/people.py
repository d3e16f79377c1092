"""The demo's people, each with an organization and roles. It is read before Django can load a model."""

PEOPLE = {
    "staff": ("demo", ["staff"]),
    "staff2": ("demo", ["staff"]),
    "reviewer": ("demo", ["reviewer", "evidence"]),
    "reviewer2": ("demo", ["reviewer", "evidence"]),
    "admin": ("demo", ["admin"]),
    "outsider": ("elsewhere", ["staff", "reviewer"]),
}
