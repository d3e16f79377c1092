"""Django's settings. Everything that differs between installations comes from the environment."""

from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

django_stubs_ext.monkeypatch()  # lets annotations such as ModelAdmin[Grant] run
env = environ.Env()

# A wheel carries templates/ and static/ inside this package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

# Streetdesk's own
PUBLIC_URL = env.str("STREETDESK_URL", default="https://localhost").rstrip("/")
SANDBOX_URL = env.str("STREETDESK_SANDBOX_URL", default="")
ALREADY_REPORTED_DAYS = env.int("STREETDESK_ALREADY_REPORTED_DAYS", default=30)
REDIS_URL = env.str("REDIS_URL")
MEDIA_ROOT = env.str("STREETDESK_FILES", default=str(Path(env.str("STREETDESK_DIR", default=".")).resolve() / "files"))

# The assistant
EMBEDDER = env.str("STREETDESK_EMBEDDER", default="")  # a folder, "off", or empty to download the usual model
LLM_URL = env.str("STREETDESK_LLM_URL", default="")
LLM_MODEL = env.str("STREETDESK_LLM_MODEL", default="")
LLM_API_KEY = env.str("STREETDESK_LLM_API_KEY", default="")
LLM_TIME_LIMIT = env.float("STREETDESK_LLM_TIME_LIMIT", default=8)

# E-mail. Without EMAIL_URL, alerts go to the log and callers get no confirmation.
vars().update(env.email_url("EMAIL_URL", default="consolemail://"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str("STREETDESK_EMAIL_FROM", default=f"streetdesk@{urlsplit(PUBLIC_URL).hostname}")

# Security
_address = urlsplit(PUBLIC_URL)
_https = _address.scheme == "https"
SECRET_KEY = env.str("STREETDESK_SECRET_KEY")
DEBUG = False
ALLOWED_HOSTS = [_address.hostname, "localhost", "127.0.0.1"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
# Browsers share cookies between ports, and several demos can run side by side.
SESSION_COOKIE_NAME = f"streetdesk_session{_address.port or ''}"
CSRF_COOKIE_NAME = f"streetdesk_csrf{_address.port or ''}"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "object-src": [NONE],
        "frame-ancestors": [NONE],
        "form-action": [SELF],
    }
}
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
SESSION_COOKIE_AGE = env.int("STREETDESK_SESSION_HOURS", default=12) * 3600
SESSION_IDLE_SECONDS = env.int("STREETDESK_IDLE_MINUTES", default=60) * 60
SECOND_FACTOR = env.str("STREETDESK_SECOND_FACTOR", default="admins" if _https else "optional")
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
# A whole office shares one address, so only failures count against it.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": f"60/m/ip,5/{LOCK_OUT_MINUTES}m/key"}
ACCOUNT_SESSION_REMEMBER = False  # the cookie goes when the browser closes
ACCOUNT_EMAIL_VERIFICATION = "none"  # only admins set addresses
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
MFA_ADAPTER = "portal.accounts.second_factors.Adapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Streetdesk"
MFA_TOTP_TOLERANCE = 1  # a phone's clock may be half a minute out
OIDC_ISSUER = env.str("STREETDESK_OIDC_ISSUER", default="").rstrip("/")
OIDC_NAME = env.str("STREETDESK_OIDC_NAME", default="your work account")
OIDC_TRUST_EMAIL = env.bool("STREETDESK_OIDC_TRUST_EMAIL", default=False)
SOCIALACCOUNT_ADAPTER = "portal.accounts.single_sign_on.Adapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # the content security policy lets no form lead to another site
SOCIALACCOUNT_PROVIDERS = {}
if OIDC_ISSUER:
    _issuer = {
        "provider_id": "sso",
        "name": OIDC_NAME,
        "client_id": env.str("STREETDESK_OIDC_CLIENT_ID"),
        "secret": env.str("STREETDESK_OIDC_CLIENT_SECRET"),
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
    "intake",
    "intake.imports",
    "intake.steps",
    "intake.suggestions",
    "review",
    "review.audit",
    "review.withdrawals",
    "recovery",
    "recovery.authority",
    "recovery.heartbeats",
    "recovery.restore",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "portal.problems.ProblemMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "portal.accounts.sessions.SessionRules",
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
TIME_ZONE = env.str("STREETDESK_TIME_ZONE", default="Europe/London")

# PostgreSQL
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {"default": env.db_url("DATABASE_URL")}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True  # or a killed connection fails the next piece of work
DATABASES["default"]["OPTIONS"] = {
    "connect_timeout": 5,
    **DATABASES["default"].get("OPTIONS", {}),
    "pool": {"min_size": 1, "max_size": 16, "timeout": 5, "reconnect_timeout": 2},
}

# Celery only wakes workers, so it needs no results, no retries and no acknowledgements after the fact.
CELERY_BROKER_URL = REDIS_URL
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False  # with it, a worker exits when Redis dies
CELERY_WORKER_PREFETCH_MULTIPLIER = 0  # a full prefetch window stalls the threads pool for a second at a time
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_POOL = "threads"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"recovery.ledger": {"level": env.str("STREETDESK_LOG_LEVEL", default="INFO")}},
}
