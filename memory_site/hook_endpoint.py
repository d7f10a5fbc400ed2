"""POST /hooks/event for `teamlore hook --url`, and /hooks/CLIENT for a client's own HTTP hooks."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from contexts.errors import UserError
from contexts.tokens import token_actor
from mcp_bridge.hooks.payloads import decode
from mcp_bridge.hooks.served import answer_event, answer_payload
from memory_site.actors import bearer_token


@csrf_exempt  # No cookie is accepted.
@require_POST
def hook_endpoint(request: HttpRequest, name: str) -> JsonResponse:
    secret = bearer_token(request.headers.get("Authorization", ""))
    actor = token_actor(secret) if secret else None
    if actor is None:
        refusal = {"detail": "Send a valid token as `Authorization: Bearer TOKEN`."}
        return JsonResponse(refusal, status=401, headers={"WWW-Authenticate": "Bearer"})
    try:
        body = decode(request.body)
        if name == "event":
            return JsonResponse(answer_event(actor, body))
        repo, root = request.GET.get("repo", ""), _project_folder(request)
        return JsonResponse(answer_payload(actor, name, body, repo, root))
    except UserError as error:
        return JsonResponse({"detail": str(error)}, status=error.http_status)


def _project_folder(request: HttpRequest) -> str:
    # Django reads a header as Latin-1, and clients write UTF-8.
    header = request.headers.get("X-Teamlore-Root", "")
    return header.encode("latin-1", "replace").decode(errors="replace")
