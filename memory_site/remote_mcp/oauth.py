"""Discovery and consent. allauth runs the protocol, and each consent becomes one of our tokens."""

from collections.abc import Callable
from typing import Any
from urllib.parse import parse_qs, urlsplit

from allauth.idp.oidc import app_settings, views
from allauth.idp.oidc.forms import AuthorizationForm
from allauth.idp.oidc.models import Token as Issued
from django import forms
from django.conf import settings
from django.db import DataError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from contexts.access import Actor
from contexts.accounts import active_memberships
from contexts.content import clean_text
from contexts.tokens import create_token, scope_right
from memory_site.actors import session_actor
from memory_site.remote_mcp.grants import end_if_revoked
from memory_site.sign_in import sign_in_page

SCOPES = [scope for scope, _ in settings.IDP_OIDC_SCOPE_CHOICES]
# Anyone may register a client, and all that they send is stored.
_MAX_BODY = 10_000


def _origin(request: HttpRequest) -> str:
    return request.build_absolute_uri("/").rstrip("/")


@require_safe
def resource_metadata(request: HttpRequest) -> JsonResponse:
    """RFC 9728."""
    origin = _origin(request)
    return JsonResponse(
        {
            "resource": f"{origin}/mcp",
            "resource_name": "teamlore",
            "authorization_servers": [origin],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def server_metadata(request: HttpRequest) -> JsonResponse:
    """RFC 8414. allauth's own document is for OpenID Connect, and lists flows that we omit."""
    origin = _origin(request)
    return JsonResponse(
        {
            "issuer": origin,
            "authorization_endpoint": origin + reverse("idp:oidc:authorization"),
            "token_endpoint": origin + reverse("idp:oidc:token"),
            "revocation_endpoint": origin + reverse("idp:oidc:revoke"),
            "registration_endpoint": origin + reverse("idp:oidc:client_registration"),
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": app_settings.AUTH_METHODS,
            "client_id_metadata_document_supported": app_settings.CIMD_ENABLED,
        }
    )


class ConsentForm(AuthorizationForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        members = active_memberships().filter(user=kwargs["user"])
        super().__init__(*args, label_suffix="", **kwargs)
        organization = forms.ModelChoiceField(members, empty_label=None, label="Organization")
        organization.label_from_instance = lambda member: member.organization.name  # type: ignore
        self.fields["member"] = organization


class ConsentView(views.AuthorizationView):
    form_class = ConsentForm
    template_name = "team/consent.html"

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated and not session_actor(request):
            return sign_in_page(request)
        return super().dispatch(request, *args, **kwargs)

    def get_initial(self) -> dict[str, Any]:
        actor = session_actor(self.request)
        current = actor and actor.organization.memberships.filter(user=actor.user).first()
        return super().get_initial() | {"member": current}

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        # allauth requires the parameter, and has checked it. A form shown again carries it along.
        named = self.request.GET.get("redirect_uri") or self.request.POST.get("destination", "")
        target = urlsplit(named)
        destination = f"{target.scheme}://{target.hostname or ''}"
        return super().get_context_data(**kwargs) | {"destination": destination}

    @transaction.atomic
    def form_valid(self, form: ConsentForm) -> HttpResponse:
        response = super().form_valid(form)
        code = parse_qs(urlsplit(response.get("Location", "")).query).get("code", [""])[-1]
        if issued := Issued.objects.lookup(Issued.Type.AUTHORIZATION_CODE, code):
            create_token(
                Actor.of(form.cleaned_data["member"]),
                clean_text(issued.client.name)[:100] or "MCP client",
                max(issued.get_scopes(), key=scope_right),
                grant=issued.get_grant_id(),
            )
        return response


def issue_token(request: HttpRequest) -> HttpResponse:
    end_if_revoked(request.POST.get("refresh_token") or request.POST.get("code", ""))
    response = views.token(request)
    if response.status_code == 200:
        Issued.objects.expired().delete()
    return response


def _invalid(description: str) -> JsonResponse:
    return JsonResponse({"error": "invalid_request", "error_description": description}, status=400)


def endpoint(view: Callable[..., HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Wrap an allauth view: limit the body, drop a resource's query, and refuse garbage."""

    @csrf_exempt  # The consent page checks for itself, and the others take no cookies.
    def prepared(request: HttpRequest) -> HttpResponse:
        if len(request.body) > _MAX_BODY:
            return _invalid(f"The limit is {_MAX_BODY:,} bytes.")
        for source in ("GET", "POST"):
            if resources := getattr(request, source).getlist("resource"):
                # A client that was given /mcp?repo=… may name all of that, which allauth refuses.
                fields = getattr(request, source).copy()
                fields.setlist("resource", [each.partition("?")[0] for each in resources])
                setattr(request, source, fields)
        try:
            return view(request)
        except (DataError, RecursionError):
            return _invalid("It holds a NUL, or is nested too deep.")

    return prepared
