"""allauth: how people sign in, and the OAuth provider for MCP clients."""

from typing import Any

from contexts.errors import UserError
from memory_site import environment as env

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "admin:index"
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
]

ACCOUNT_ADAPTER = "memory_site.sign_in.adapters.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_RATE_LIMITS = {"register_client": "10/m/ip"}
ALLAUTH_TRUSTED_PROXY_COUNT = env.number("PROXY_COUNT", 0)
# Attempts are counted in the database, so that limits hold across processes and without Redis.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "teamlore_cache",
        # A full cache drops entries, and with them the counts.
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}


def _client(provider: str, *also: str) -> dict[str, Any] | None:
    names = [f"{provider}_{name}" for name in ("CLIENT_ID", "CLIENT_SECRET", *also)]
    missing = [f"TEAMLORE_{name}" for name in names if not env.text(name)]
    if len(missing) == len(names):
        return None
    if missing:
        raise UserError(f"Signing in with {provider} also needs {' and '.join(missing)}.")
    return {"client_id": env.text(names[0]), "secret": env.text(names[1])}


SOCIALACCOUNT_ADAPTER = "memory_site.sign_in.adapters.SocialAdapter"
SOCIALACCOUNT_QUERY_EMAIL = True
SOCIALACCOUNT_PROVIDERS: dict[str, dict[str, Any]] = {}
if _github := _client("GITHUB"):
    SOCIALACCOUNT_PROVIDERS["github"] = {"APPS": [_github]}
    if (_url := env.text("GITHUB_URL").rstrip("/")) not in ("", "https://github.com"):
        SOCIALACCOUNT_PROVIDERS["github"]["GITHUB_URL"] = _url
if _oidc := _client("OIDC", "URL"):
    _oidc |= {"provider_id": "sso", "name": env.text("OIDC_NAME", "single sign-on")}
    _oidc["settings"] = {"server_url": env.text("OIDC_URL").rstrip("/")}
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {"APPS": [_oidc], "OAUTH_PKCE_ENABLED": True}

IDP_OIDC_ADAPTER = "memory_site.remote_mcp.grants.ProviderAdapter"
IDP_OIDC_SCOPE_CHOICES = [
    ("read", "Read approved knowledge, history and your notebooks"),
    ("propose", "Also write your notebooks, and propose knowledge for review"),
]
IDP_OIDC_REFRESH_TOKEN_EXPIRES_IN = 90 * 24 * 3600
# A client that registers gets nothing until a member consents.
IDP_OIDC_DCR_ENABLED = True
IDP_OIDC_DCR_REQUIRES_INITIAL_ACCESS_TOKEN = False
IDP_OIDC_RATE_LIMITS = {"client_registration": None}
# The server fetches such a client's document, so only from hosts that the operator names.
IDP_OIDC_CIMD_ALLOWED_HOSTS = env.words("OAUTH_CLIENT_HOSTS")
IDP_OIDC_CIMD_ENABLED = bool(IDP_OIDC_CIMD_ALLOWED_HOSTS)
