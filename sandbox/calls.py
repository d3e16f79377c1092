"""Everything that arrived, whether or not it changed anything."""

from typing import Any

from sandbox.database import Database
from sandbox.records import now
from sandbox.web import Reply, Request

COLUMNS = "kind, action, path, key, operation_id, request_id, body_sha256, deliver_by, fault, time, ended, status"


class Calls:
    def __init__(self, database: Database) -> None:
        self.database = database

    def begin(self, request: Request, *, kind: str, fault: str, text: str, **details: str | None) -> int:
        return self.database.insert(
            "calls", kind=kind, path=request.target, fault=fault, text=text, time=now(), **details
        )

    def end(self, call_id: int, reply: Reply, fault: str) -> None:
        self.database.update("calls", call_id, ended=now(), status=reply.status, fault=fault)

    def delivered_text(self, operation_id: str) -> str:
        rows = self.database.run("SELECT text FROM calls WHERE operation_id = ? AND kind = 'write'", operation_id)
        return "\n".join(row["text"] for row in rows)

    def deliveries(self, body_sha256: str) -> int:
        return int(self.database.run("SELECT count(*) FROM calls WHERE body_sha256 = ?", body_sha256)[0][0])

    def matching(self, match: str) -> list[dict[str, Any]]:
        """The calls that contain the text, and the reads that asked about what those calls delivered."""
        sql = f"""
            SELECT {COLUMNS} FROM calls WHERE instr(text, ?1) OR kind != 'write' AND (
                operation_id IN (SELECT operation_id FROM calls WHERE instr(text, ?1))
                OR operation_id IN (SELECT operation_id FROM records WHERE instr(text, ?1))
                OR request_id IN (SELECT request_id FROM records WHERE instr(text, ?1))
            ) ORDER BY id"""
        return [dict(row) for row in self.database.run(sql, match)]
