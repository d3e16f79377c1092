"""An intake service that costs almost nothing, so that the cores go to what is being measured.

`POST /200/requests` stores a request and answers after 200 ms. `POST /lost/requests` stores one and hangs up.
It has no duplicate protection, so its store shows every repeat.
"""

import asyncio
import hashlib
import itertools
import json
import re
import sys
from collections import defaultdict

store: dict[str, list[str]] = defaultdict(list)
numbers = itertools.count(1)


class Exchange(asyncio.Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport, self.received = transport, b""

    def data_received(self, data: bytes) -> None:
        self.received += data
        head, complete, body = self.received.partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        if not complete or (length and len(body) < int(length[1])):
            return
        self.received, route = b"", head.split(b"/")[1].split()[0]
        if route == b"store":
            self.reply("200 OK", store)
            store.clear()
        elif route == b"lost":
            create(body)
            self.transport.abort()
        else:
            asyncio.get_running_loop().call_later(int(route) / 1000, self.reply, "201 Created", create(body))

    def reply(self, status: str, content: object) -> None:
        body = json.dumps(content)
        head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        self.transport.write(f"{head}\r\n\r\n{body}".encode())


def create(body: bytes) -> dict[str, object]:
    request, request_id = json.loads(body), f"SR-{next(numbers)}"
    store[request["operation_id"]].append(request_id)
    return {
        "request_id": request_id,
        "operation_id": request["operation_id"],
        "organization": request["organization"],
        "payload_sha256": hashlib.sha256(body).hexdigest(),
        "version": 1,
    }


async def serve(port: int) -> None:
    server = await asyncio.get_running_loop().create_server(Exchange, "127.0.0.1", port, backlog=1024)
    print("The service is ready.")
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
