"""Finds what would break a client of one OpenAPI document under another.

When a release adds to the API, `python -m tests.support.routes.compatibility` records the additions in openapi.json.
"""

import json
import os
from pathlib import Path

PROMISED = Path(__file__).with_name("openapi.json")
MOSTS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
LEASTS = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def current():
    from ninja.responses import NinjaJSONEncoder

    from portal.api import api

    return json.loads(json.dumps(api.get_openapi_schema(), cls=NinjaJSONEncoder))


def breaking_changes(old, new):
    old, new = _inlined(old, old), _inlined(new, new)
    for path, methods in old["paths"].items():
        for method, was in methods.items():
            where, now = f"{method.upper()} {path}", new["paths"].get(path, {}).get(method)
            if now is None:
                yield f"{where} is gone"
                continue
            if was.get("security") != now.get("security"):
                yield f"{where} is authenticated differently"
            yield from _compare(_input(was), _input(now), where, sent=True)
            for status, reply in was["responses"].items():
                if status in now["responses"]:
                    yield from _compare(
                        _bodies(reply), _bodies(now["responses"][status]), f"{where} {status}", sent=False
                    )
                else:
                    yield f"{where} no longer answers {status}"


def _inlined(node, document, within=()):
    if isinstance(node, list):
        return [_inlined(item, document, within) for item in node]
    if not isinstance(node, dict):
        return node
    if name := node.get("$ref", "").rpartition("/")[2]:
        return {} if name in within else _inlined(document["components"]["schemas"][name], document, (*within, name))
    return {key: _inlined(value, document, within) for key, value in node.items()}


def _bodies(message):
    return {"properties": {kind: body.get("schema", {}) for kind, body in message.get("content", {}).items()}}


def _input(operation):
    """The parameters and the body, as one object."""
    parts = {f"{one['in']} {one['name']}": one for one in operation.get("parameters", [])}
    if body := operation.get("requestBody"):
        parts["body"] = body | {"schema": _bodies(body)}
    required = [name for name, part in parts.items() if part.get("required")]
    return {"properties": {name: part["schema"] for name, part in parts.items()}, "required": required}


def _compare(was, now, where, *, sent):
    """What a client sends may only be allowed to vary more, and what it receives only less."""
    olds, news = ({one.get("type"): one for one in side.get("anyOf", [side])} for side in (was, now))
    narrow, wide = (olds, news) if sent else (news, olds)
    if None not in wide and narrow.keys() - wide.keys():
        yield f"{where} has changed type"
    for kind in olds.keys() & news.keys():
        yield from _compare_one(olds[kind], news[kind], where, sent=sent)


def _compare_one(was, now, where, *, sent):
    narrow, wide = (was, now) if sent else (now, was)
    if "enum" in wide and ("enum" not in narrow or set(narrow["enum"]) - set(wide["enum"])):
        yield f"{where} has {'lost' if sent else 'gained'} a value"
    for name in sorted(set(wide.get("required", [])) - set(narrow.get("required", []))):
        yield f"{where}: {name} is {'now required' if sent else 'no longer always there'}"
    if any(key in wide and wide[key] != narrow.get(key) for key in ("format", "pattern", "const")):
        yield f"{where} has another form"
    if sent and (
        any(now[key] < was.get(key, float("inf")) for key in MOSTS if key in now)
        or any(now[key] > was.get(key, float("-inf")) for key in LEASTS if key in now)
        or (now.get("additionalProperties") is False and was.get("additionalProperties") is not False)
    ):
        yield f"{where} has a tighter limit"
    for name, inner in was.get("properties", {}).items():
        if name in now.get("properties", {}):
            yield from _compare(inner, now["properties"][name], f"{where} {name}", sent=sent)
        else:
            yield f"{where}: {name} is gone"
    for key in ("items", "additionalProperties"):
        if isinstance(was.get(key), dict) and isinstance(now.get(key), dict):
            yield from _compare(was[key], now[key], where, sent=sent)


if __name__ == "__main__":
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.support.typing_settings"
    django.setup()
    if breaks := "\n".join(breaking_changes(json.loads(PROMISED.read_text()), current())):
        raise SystemExit(f"Nothing was recorded, as this would break a client:\n{breaks}")
    PROMISED.write_text(json.dumps(current(), indent=1, sort_keys=True) + "\n")
