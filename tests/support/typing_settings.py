"""The settings as mypy loads them: django-stubs imports them, but connects to nothing."""

import os

os.environ.setdefault("STREETDESK_SECRET_KEY", "unused")
os.environ.setdefault("STREETDESK_URL", "http://127.0.0.1:8000")
os.environ.setdefault("DATABASE_URL", "postgresql:///unused")
os.environ.setdefault("REDIS_URL", "redis://")

from portal.settings import *  # noqa: F403
