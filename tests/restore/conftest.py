from tests.steps.conftest import mailbox

__all__ = ["mailbox"]
