import re
from pathlib import Path

import pytest

from recovery.models import Operation

ROOT = Path(__file__).resolve().parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def state_diagram():
    field = Operation._meta.get_field("state")
    arrows = [f"{move.source} --> {move.target}: {move.name}" for move in field.get_all_transitions(Operation)]
    return "\n    ".join(["stateDiagram-v2", f"[*] --> {field.default}", *sorted(arrows)])


def test_the_state_diagram_is_the_models():
    assert f"```mermaid\n{state_diagram()}\n```" in (ROOT / "docs/design.md").read_text(), state_diagram()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_no_test_imports_a_test():
    imported = re.compile(r"^\s*(?:from|import) tests\.(?!support\b)", re.MULTILINE)
    files = [*ROOT.glob("tests/**/*.py"), *ROOT.glob("scripts/**/*.py")]
    assert [path.name for path in files if imported.search(path.read_text())] == []
