import re
from pathlib import Path
from typing import Any

from contexts.errors import UserError
from memory_site import environment as env
from memory_site.settings.core import *  # noqa: F403
from memory_site.settings.core import INSTALLED_APPS as CORE_APPS
from memory_site.settings.core import PUBLIC_URL
from memory_site.settings.sign_in import *  # noqa: F403
from memory_site.settings.sign_in import SOCIALACCOUNT_PROVIDERS

INSTALLED_APPS = [
    *CORE_APPS,
    "unfold.apps.BasicAppConfig",
    # Pages register themselves when the URLs load, so commands that migrate do not pay for them.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    *(f"allauth.socialaccount.providers.{provider}" for provider in SOCIALACCOUNT_PROVIDERS),
    "allauth.idp.oidc",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "memory_site.resubmission.answer_repeats",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "memory_site.sign_in.adapters.ProviderOutage",
]
ROOT_URLCONF = "memory_site.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20
# For pages and again for /mcp. Each thread holds a database connection.
WEB_THREADS = 10

_package = Path(__file__).parent.parent
# A wheel carries the templates inside the package; a checkout has them beside it.
_templates = _package / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates if _templates.is_dir() else _package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

# Served straight from the installed packages, so there is no collectstatic step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 3600


def _revalidate_ours(headers: Any, path: str, url: str) -> None:
    """After an upgrade, a cached script would not fit the new pages."""
    if url.startswith(f"{STATIC_URL}teamlore/"):
        headers["Cache-Control"] = "no-cache"


WHITENOISE_ADD_HEADERS_FUNCTION = _revalidate_ours

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.words("ALLOWED_HOSTS")]
if PUBLIC_URL:
    if not (_public := re.fullmatch(r"https?://([\w.-]+|\[[\w:]+\])(:\d+)?", PUBLIC_URL)):
        raise UserError(
            "TEAMLORE_PUBLIC_URL must look like https://lore.example.com, with no path."
        )
    ALLOWED_HOSTS.append(_public[1])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

HTTPS = PUBLIC_URL.startswith("https://")
if HTTPS:
    MIDDLEWARE.insert(0, "memory_site.proxy.public_address")
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Browsers share localhost's cookies between ports, and our users run Django projects there.
SESSION_COOKIE_NAME = "teamlore_session"
CSRF_COOKIE_NAME = "teamlore_csrf"

SENDS_EMAIL = bool(_email_url := env.text("EMAIL_URL"))
if SENDS_EMAIL:
    import environ

    globals().update(environ.Env.email_url_config(_email_url))
EMAIL_TIMEOUT = 30
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", "teamlore@localhost")

REST_FRAMEWORK = {"DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema"}
SPECTACULAR_SETTINGS = {
    "TITLE": "teamlore",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/memory",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": f"{STATIC_URL}teamlore/icon.svg",
    # Choices stay inline; by default each would become a named component.
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}

UNFOLD = {
    "SITE_TITLE": "teamlore",
    "SITE_HEADER": "teamlore",
    "SITE_SYMBOL": "history_edu",
    "SITE_URL": None,
    "ACCOUNT": {
        "navigation": [
            {"title": "Settings", "link": "/admin/settings/"},
            {"title": "Switch organization", "link": "/admin/organizations/"},
        ]
    },
    "SHOW_HISTORY": False,
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}teamlore/icon.svg"}],
    "STYLES": [f"{STATIC_URL}teamlore/site.css"],
    "SCRIPTS": [f"{STATIC_URL}teamlore/site.js"],
}
