"""Mutants, made by mutmut's operators, that can be put into the running process and taken out again."""

import ast
import contextlib
import difflib
import hashlib
import importlib
import inspect
import re
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import libcst
from mutmut import configuration
from mutmut.mutation.file_mutation import create_mutations, deep_replace

# A changed string is either a sentence for a person, or a name whose misspelling raises at once.
SETTINGS = "[mutmut]\nsource_paths = .\ndisable_mutation_types =\n  string.wrap\n  string.lower\n  string.upper\n"
SWAPPED = ("__code__", "__defaults__", "__kwdefaults__")


@dataclass(frozen=True)
class Mutant:
    path: Path
    function: str  # its qualified name
    lines: range  # a test that runs none of these cannot notice it
    before: str
    after: str
    repeat: int  # tells apart two mutants that read the same

    @cached_property
    def key(self) -> str:
        """Stays the same until the function changes."""
        return hashlib.sha256(f"{self.path}{self.before}{self.after}{self.repeat}".encode()).hexdigest()[:16]

    @property
    def description(self) -> str:
        lines = difflib.unified_diff(self.before.splitlines(), self.after.splitlines(), n=0)
        change = (f"  {line[0]} {line[1:].strip()}".rstrip() for line in list(lines)[2:] if line[0] != "@")
        return "\n".join([f"{self.path} {self.function}", *change])

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """The function keeps its identity and gets other code, so every import of it runs the mutant."""
        found: Any = importlib.import_module(".".join(self.path.with_suffix("").parts))
        scope = dict(vars(found))
        for name in self.function.split("."):
            found = vars(found)[name]
        inside = (getattr(found, name) for name in ("fget", "func") if hasattr(found, name))
        function = inspect.unwrap(next(inside, found))
        in_class = f"class Mutated:\n{textwrap.indent(self.after, ' ')}"  # where `super()` can be compiled
        exec(compile(in_class, f"<mutant of {self.path}>", "exec"), scope)
        mutated = vars(scope["Mutated"])[function.__name__]
        original = {name: getattr(function, name) for name in SWAPPED}
        try:
            _swap(found, function, {name: getattr(mutated, name) for name in SWAPPED})
            yield
        finally:
            _swap(found, function, original)


def _swap(wrapper: Any, function: Any, parts: dict[str, Any]) -> None:
    for name, value in parts.items():
        setattr(function, name, value)
    if hasattr(wrapper, "cache_clear"):
        wrapper.cache_clear()


@cache
def _configure() -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # mutmut reads only the current folder
        Path("setup.cfg").write_text(SETTINGS)
        configuration.config()


def mutants_of(path: Path) -> Iterator[Mutant]:
    _configure()
    # mutmut passes over decorated functions, and most of the facts are properties.
    source = re.sub(r"(?m)^ *@.*$", "", path.read_text())
    tree = ast.parse(source)
    module, mutations, *_ = create_mutations(str(path), source)
    repeats: Counter[str] = Counter()
    for mutation in mutations:
        function, span = mutation.contained_by_top_level_function, mutation.source_span
        if not isinstance(function, libcst.FunctionDef):
            continue
        after = module.code_for_node(deep_replace(function, mutation.original_node, mutation.mutated_node))
        line = span.start_line
        around = [node for node in ast.walk(tree) if isinstance(node, ast.stmt) and line in _lines(node)]
        name = ".".join([node.name for node in around if isinstance(node, ast.ClassDef)] + [function.name.value])
        repeats[after] += 1
        lines = _lines(around[-1])
        yield Mutant(path, name, lines, module.code_for_node(function), after, repeats[after])


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
