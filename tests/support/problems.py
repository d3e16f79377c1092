def problem(reply, status):
    """The body of a refusal, which must be an RFC 9457 problem."""
    assert (reply.status_code, reply["Content-Type"]) == (status, "application/problem+json"), reply.content[:500]
    body = reply.json()
    assert body["status"] == status
    assert all(body[name] for name in ("type", "title", "detail"))
    return body
