"""Before submission: the form, its validation, earlier reports, and the submission itself."""
