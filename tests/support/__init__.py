"""Helpers that several tests share."""

import pytest

pytest.register_assert_rewrite("tests.support.history", "tests.support.site")
