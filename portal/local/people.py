"""The people whose passwords a state folder keeps, each with an organization and roles."""

PEOPLE = {
    "staff": ("demo", ["staff"]),
    "staff2": ("demo", ["staff"]),
    "reviewer": ("demo", ["reviewer", "evidence"]),
    "reviewer2": ("demo", ["reviewer", "evidence"]),
    "admin": ("demo", ["admin"]),
    "outsider": ("elsewhere", ["staff", "reviewer"]),
}
