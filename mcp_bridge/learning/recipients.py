"""Which model gets which call. A conversation goes only to the client that held it, unless told."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from django.conf import settings

from contexts.errors import UserError
from ingestion.learning.calls import Call
from ingestion.learning.endpoint import Endpoint
from ingestion.learning.material import Material
from ingestion.learning.model import Model
from mcp_bridge.clients import CLIENTS
from mcp_bridge.headless.agent import HeadlessAgent, find_program
from mcp_bridge.headless.recipes import RECIPES

ENDPOINT = "endpoint"
_BY_PROGRAM = {CLIENTS[client].programs[0]: client for client in RECIPES}
CHOICES = ", ".join([*_BY_PROGRAM, ENDPOINT])


def parse_recipient(typed: str) -> str:
    name = _BY_PROGRAM.get(typed := typed.strip().lower(), typed)
    if name in RECIPES or name == ENDPOINT:
        return name
    if name in CLIENTS:
        raise UserError(f"{CLIENTS[name].title} cannot be run without tools. Use one of {CHOICES}.")
    raise UserError(f"--with takes one of {CHOICES}, not {typed[:40]!r}.")


def available() -> list[str]:
    """The default comes first."""
    return [ENDPOINT] * bool(settings.LLM_BASE_URL) + list(filter(find_program, RECIPES))


def require_available(recipient: str) -> None:
    if recipient == ENDPOINT and not settings.LLM_BASE_URL:
        raise UserError("There is no endpoint. Set TEAMLORE_LLM_BASE_URL and TEAMLORE_LLM_MODEL.")
    if recipient and recipient not in available():
        client = CLIENTS[recipient]
        raise UserError(
            f"{client.title} is not installed: `{client.programs[0]}` is not on the PATH."
        )
    if not available():
        raise UserError(
            f"There is no model to ask. Install one of {', '.join(_BY_PROGRAM)}, "
            "or set TEAMLORE_LLM_BASE_URL and TEAMLORE_LLM_MODEL."
        )


def for_own_clients(
    materials: Iterable[Material], runnable: Iterable[str], notice: Callable[[str], None]
) -> Iterator[Material]:
    """Leave out the conversations of a client that cannot be asked."""
    for material in materials:
        if material.client in runnable:
            yield material
        elif any(material.groups):
            why = "is not on the PATH" if material.client in RECIPES else "cannot be asked"
            title = CLIENTS[material.client].title
            notice(f"{title} {why}, so its conversations were left out. Send them with --with.")


def recipients_of(calls: Sequence[Call], named: str) -> dict[str, list[Call]]:
    """Without an endpoint, the other sources go to a client that the person is seen to use."""
    usable = available()
    used = [call.client for call in calls if call.client in usable]
    default = ENDPOINT if ENDPOINT in usable else next(iter(used + usable), "")
    shared = defaultdict(list)
    for call in calls:
        shared[named or call.client or default].append(call)
    return shared


def model_of(recipient: str) -> Model:
    return Endpoint.configured() if recipient == ENDPOINT else HeadlessAgent(recipient)


def name_of(recipient: str) -> str:
    """A dry run needs no model, so there may be none."""
    if recipient in RECIPES or (recipient and settings.LLM_BASE_URL):
        return model_of(recipient).name
    return "the endpoint" if recipient else "no model yet"
