from tests.intake.steps.conftest import mailbox

__all__ = ["mailbox"]
