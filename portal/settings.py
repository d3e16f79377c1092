"""Django's settings. Everything that differs between installations comes from the environment."""

import os
import re
import ssl
from collections.abc import Callable
from ipaddress import ip_network
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import django_stubs_ext
import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from recovery.rules.contract import is_loopback

django_stubs_ext.monkeypatch()  # lets annotations such as ModelAdmin[Grant] run
T = TypeVar("T")


def _stop(message: str) -> NoReturn:
    raise SystemExit(f"streetdesk: {message}")  # one line, whichever program is loading the settings


def _text(name: str, default: str = "") -> str:
    """An empty variable counts as unset, as environment files leave many so."""
    return os.environ.get(name, "").strip() or default


def _required(name: str, meaning: str) -> str:
    return _text(name) or _stop(f"{name} is not set. Set it to {meaning}.")


def _number(name: str, default: int, least: int = 1, most: int = 10**9) -> int:
    value = _text(name, str(default))
    if not value.isdecimal() or not least <= int(value) <= most:
        _stop(f"{name} must be a whole number from {least} to {most:,}. It is “{value}”.")
    return int(value)


def _choice(name: str, default: str, choices: str) -> str:
    value = _text(name, default).lower()
    if value not in choices.split():
        _stop(f"{name} must be one of: {', '.join(choices.split())}. It is “{value}”.")
    return value


def _parsed(name: str, parse: Callable[[str], T], meaning: str, default: str = "") -> T:
    """Required unless it has a default. The message leaves the value out, since an address can hold a password."""
    value = _text(name, default) or _required(name, meaning)
    try:
        return parse(value)
    except (ValueError, LookupError, OSError, ImproperlyConfigured):
        _stop(f"{name} cannot be read. Set it to {meaning}.")


def _url(*schemes: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        address = urlsplit(value)
        if address.scheme not in schemes or address.port == 0:  # reading a port that is no number raises too
            raise ValueError
        return value

    return check


def _tiles(value: str) -> str:
    if set(re.findall(r"{-?(.*?)}", value)) - {"r"} != {"x", "y", "z"} or "{" in urlsplit(value).netloc:
        raise ValueError
    return _url("https", "http")(value)


def _seconds(value: str) -> float:
    if not 0 < float(value) <= 600:
        raise ValueError
    return float(value)


def _postgres(value: str) -> dict[str, Any]:
    if not value.startswith(("postgresql://", "postgres://")):  # the library's own warning would quote the password
        raise ValueError
    return environ.Env.db_url_config(value)


def _smtp(value: str) -> dict[str, Any]:
    """The library knows other schemes, but a caller's e-mail can leave only by SMTP."""
    return environ.Env.email_url_config(_url("smtp", "smtps", "smtp+tls", "smtp+ssl")(value))


# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# Streetdesk's own
_CENTURY = 36_500
PUBLIC_URL = _parsed("STREETDESK_URL", _url("https", "http"), "https://HOST", "https://localhost").rstrip("/")
SANDBOX_URL = _text("STREETDESK_SANDBOX_URL")
ALREADY_REPORTED_DAYS = _number("STREETDESK_ALREADY_REPORTED_DAYS", 30, least=0, most=_CENTURY)
# Not 0, which could be meant as "for ever" as well as "at once".
KEEP_EVIDENCE_DAYS = _number("STREETDESK_KEEP_EVIDENCE_DAYS", 90, most=_CENTURY)
KEEP_TEXT_DAYS = _number("STREETDESK_KEEP_TEXT_DAYS", 730, most=_CENTURY)
KEEP_CALLERS_DAYS = _number("STREETDESK_KEEP_CALLERS_DAYS", 180, most=_CENTURY)
REDIS_URL = _parsed("REDIS_URL", _url("redis", "rediss"), "an address such as redis://:PASSWORD@HOST:6379/0")
MEDIA_ROOT = _text("STREETDESK_FILES", str(Path(_text("STREETDESK_DIR", ".")).resolve() / "files"))

MAP_TILES = _text("STREETDESK_MAP_TILES") and _parsed(
    "STREETDESK_MAP_TILES", _tiles, "an address such as https://HOST/{z}/{x}/{y}.png"
)
MAP_CREDIT = _text("STREETDESK_MAP_CREDIT", "© OpenStreetMap contributors")

# The assistant
EMBEDDER = _text("STREETDESK_EMBEDDER")  # a folder, "off", or empty to download the usual model
LLM_URL = _text("STREETDESK_LLM_URL")
LLM_MODEL = _text("STREETDESK_LLM_MODEL")
LLM_API_KEY = _text("STREETDESK_LLM_API_KEY")
LLM_TIME_LIMIT = _parsed("STREETDESK_LLM_TIME_LIMIT", _seconds, "a number of seconds, up to 600", "8")

# E-mail. Without EMAIL_URL nothing is e-mailed, and each alert is one line in the log.
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
if _text("EMAIL_URL"):
    vars().update(_parsed("EMAIL_URL", _smtp, "an address such as smtp+tls://USER:PASSWORD@HOST:587"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = _text("STREETDESK_EMAIL_FROM", f"streetdesk@{urlsplit(PUBLIC_URL).hostname}")

# Security
_address = urlsplit(PUBLIC_URL)
_https = _address.scheme == "https"
if not _address.hostname or _address.path or not (_https or is_loopback(_address.hostname)):
    _stop("STREETDESK_URL must be https://HOST, with no path. Only this machine's own address may use plain HTTP.")
SECRET_KEY = _required("STREETDESK_SECRET_KEY", "50 or more random characters, as from `openssl rand -hex 32`")
SECRET_KEY_FALLBACKS = _text("STREETDESK_OTHER_SECRET_KEYS").split()  # while the key is being changed
METRICS_TOKENS = _text("STREETDESK_METRICS_TOKEN").split()
# The private networks in which a provider that is connected in admin may be.
PROVIDER_NETWORKS = _parsed(
    "STREETDESK_PROVIDER_NETWORKS",
    lambda value: [ip_network(one) for one in value.replace(",", " ").split()],
    "networks such as 10.20.0.0/16 or 127.0.0.1, with spaces between",
    default=" ",
)
DEBUG = False
ALLOWED_HOSTS = [_address.hostname, "localhost", "127.0.0.1"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_SECONDS = 365 * 86400 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
# TLS ends at a proxy, which says who called and how.
ALLAUTH_TRUSTED_PROXY_COUNT = _number("STREETDESK_PROXIES", int(_https), least=int(_https))
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if ALLAUTH_TRUSTED_PROXY_COUNT else None
_cookie = "__Host-streetdesk" if _https else "streetdesk"  # the prefix keeps a sibling host from setting it
# Browsers share cookies between ports, and several demos can run side by side.
SESSION_COOKIE_NAME = f"{_cookie}_session{_address.port or ''}"
CSRF_COOKIE_NAME = f"{_cookie}_csrf{_address.port or ''}"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        "form-action": [SELF],
    }
}
if MAP_TILES:  # Leaflet stops a tile from loading by giving it an empty picture
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["img-src"] = [SELF, "data:", "{}://{}".format(*urlsplit(MAP_TILES))]

# Limits
UPLOAD_LIMIT = 80 * 1024 * 1024  # room for a draft's five photos, or a file to import; larger ones go by the command
PAGES_PER_MINUTE = _number("STREETDESK_PAGES_PER_MINUTE", 6000)  # for each person
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler", "portal.limits.Spool"]
DATA_UPLOAD_MAX_NUMBER_FILES = 10
DATA_UPLOAD_MAX_MEMORY_SIZE = 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000

# Signing in
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "account_login"
PASSWORD_RESET_TIMEOUT = 24 * 3600
SESSION_COOKIE_AGE = _number("STREETDESK_SESSION_HOURS", 12) * 3600
SESSION_IDLE_SECONDS = _number("STREETDESK_IDLE_MINUTES", 60) * 60
SECOND_FACTOR = _choice("STREETDESK_SECOND_FACTOR", "admins" if _https else "optional", "everyone admins optional")
LOCK_OUT_MINUTES = 15
# In PostgreSQL, so that a lock-out holds on every host and while Redis is away.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 1_000_000},  # past this Django drops entries, lock-outs among them
    }
}
ACCOUNT_ADAPTER = "portal.accounts.adapters.AccountAdapter"
ACCOUNT_FORMS = {"login": "portal.accounts.forms.LoginForm"}
# None by address: a whole office shares one, and allauth refuses whoever waits a second for that count's lock.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": f"5/{LOCK_OUT_MINUTES}m/key"}
FAILED_SIGN_INS_PER_MINUTE = 60  # for each address
ACCOUNT_SESSION_REMEMBER = False  # the cookie goes when the browser closes
ACCOUNT_EMAIL_VERIFICATION = "none"  # only admins set addresses
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
MFA_ADAPTER = "portal.accounts.second_factors.Adapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Streetdesk"
MFA_TOTP_TOLERANCE = 1  # a phone's clock may be half a minute out
OIDC_ISSUER = _text("STREETDESK_OIDC_ISSUER").rstrip("/")
OIDC_NAME = _text("STREETDESK_OIDC_NAME", "your work account")
OIDC_TRUST_EMAIL = _choice("STREETDESK_OIDC_TRUST_EMAIL", "false", "true false") == "true"
SOCIALACCOUNT_ADAPTER = "portal.accounts.single_sign_on.Adapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # the content security policy lets no form lead to another site
SOCIALACCOUNT_PROVIDERS = {}
if OIDC_ISSUER:
    if not (OIDC_ISSUER.startswith("https://") or is_loopback(urlsplit(OIDC_ISSUER).hostname or "")):
        _stop("STREETDESK_OIDC_ISSUER must start with https://, since only TLS proves that a reply is the issuer's.")
    _issuer = {
        "provider_id": "sso",
        "name": OIDC_NAME,
        "client_id": _required("STREETDESK_OIDC_CLIENT_ID", "the id that the issuer gave Streetdesk"),
        "secret": _required("STREETDESK_OIDC_CLIENT_SECRET", "the secret that the issuer gave Streetdesk"),
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_issuer]}}

# The application
ROOT_URLCONF = "portal.urls"
WSGI_APPLICATION = "portal.wsgi.application"
INSTALLED_APPS = [
    "portal.accounts.site.Config",  # Django admin
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "django_htmx",
    "pgtrigger",
    "portal",
    "portal.accounts",
    "portal.connections",
    "intake",
    "intake.places",
    "intake.imports",
    "intake.steps",
    "intake.assistant",
    "review",
    "review.audit",
    "review.withdrawals",
    "recovery",
    "recovery.authority",
    "recovery.worker",
    "recovery.restore",
]
MIDDLEWARE = [
    "portal.monitoring.views.answer_monitors_first",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "portal.problems.ProblemMiddleware",
    "portal.limits.SizeLimits",
    "portal.problems.DatabaseFirst",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "portal.accounts.sessions.SessionRules",
    "portal.limits.RateLimits",
    "recovery.authority.zones.LocalTime",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "portal.context.frame",
            ]
        },
    }
]
FORM_RENDERER = "portal.forms.Renderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
STATIC_URL = "/static/"
STATICFILES_DIRS = [_ASSETS / "static"]
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step to forget
LANGUAGE_CODE = "en-gb"
FORMAT_MODULE_PATH = "portal.formats"
TIME_ZONE = _parsed("STREETDESK_TIME_ZONE", ZoneInfo, "a zone such as Europe/London", "Europe/London").key

# PostgreSQL
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": _parsed("DATABASE_URL", _postgres, "an address such as postgresql://USER:PASSWORD@HOST/NAME")}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True  # or a killed connection fails the next piece of work
DATABASES["default"]["OPTIONS"] = {
    "connect_timeout": 5,
    **DATABASES["default"].get("OPTIONS", {}),
    # A spare connection holds about 5 MB in PostgreSQL, and the pool gives back only one in each `max_idle`.
    "pool": {"min_size": 1, "max_size": 16, "max_idle": 20, "timeout": 5, "reconnect_timeout": 2},
}

# Celery only wakes workers, so it needs no results, no retries and no acknowledgements after the fact.
CELERY_BROKER_URL = REDIS_URL
if REDIS_URL.startswith("rediss:"):  # by itself, Celery would take any certificate
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False  # with it, a worker exits when Redis dies
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # a full prefetch window stalls the threads pool for a second at a time
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_POOL = "threads"

_level = _choice("STREETDESK_LOG_LEVEL", "info", "debug info warning error").upper()
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "portal.monitoring.logs.Formatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": _level} for name in ["portal", "recovery.authority", "recovery.ledger"]},
        "django": {"handlers": []},  # not its own handlers, which would print or e-mail whole requests
    },
}
