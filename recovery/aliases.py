"""Keeps a module importable under the name that a release gave it."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


class Aliases(MetaPathFinder, Loader):
    def __init__(self, modules: dict[str, str]) -> None:
        self.modules = modules
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if self.present_name(name) else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self.present_name(module.__name__))

    def present_name(self, name: str) -> str:
        package, _, module = name.rpartition(".")
        return self.modules.get(name) or (f"{self.modules[package]}.{module}" if package in self.modules else "")
