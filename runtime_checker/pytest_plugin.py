"""Another name for `tf_lint.pytest_plugin`, for projects that load the plugin by this one."""

from __future__ import annotations

from importlib import import_module

import pytest

from runtime_checker.pytest_support import Mode

__all__ = ["Mode"]


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    # Under its entry point's name, so that pytest does not load it a second time.
    plugin = import_module("tf_lint.pytest_plugin")
    if not pluginmanager.is_registered(plugin):
        pluginmanager.register(plugin, "tf_lint")
