"""The report that everyone submits, and the peers' call to the service."""

import threading

import httpx

CATEGORY = "streetlight"
_own = threading.local()
_TLS = httpx.create_ssl_context()


def report_of(asset: str, category: str = CATEGORY) -> dict[str, str]:
    return {"asset": asset, "category": category, "description": "The lamp outside number 12 has been out for a week."}


def client() -> httpx.Client:
    """One kept-alive connection for each thread, which is httpx at its fastest."""
    if not hasattr(_own, "client"):
        _own.client = httpx.Client(trust_env=False, timeout=60, verify=_TLS)
    return _own.client


def post(url: str, key: str, report: dict[str, str]) -> str:
    body = report | {"operation_id": key, "organization": "example", "unit": "front-desk"}
    reply = client().post(f"{url}/requests", json=body, headers={"Idempotency-Key": f'"{key}"'})
    return reply.raise_for_status().json()["request_id"]
