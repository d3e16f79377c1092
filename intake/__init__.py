"""What staff want sent."""

from recovery.aliases import Aliases

Aliases(
    {
        "intake.assistant.assets": "intake.assistant.engine.assets",
        "intake.assistant.suggesting": "intake.assistant.suggestions",
        "intake.reports": "intake.drafts.validation",
        "intake.submitting": "intake.drafts.submission",
        "intake.suggestions": "intake.assistant",
        "intake.suggestions.suggesting": "intake.assistant.suggestions",
    }
)
