"""The `teamlore` command, which is also `manage.py`."""

import gc
import io
import os
import sys

from memory_site.startup import isolate, start

# These run on `settings.core` and never need the web site, so they start sooner.
LEAN = {
    *("connect", "scan", "proposals", "context", "history", "curate", "learn", "check_diff"),
    *("import_contexts", "export_contexts", "export_rules", "import_ide_memory", "run_mcp"),
    *("setup", "doctor", "hook", "token", "login", "status", "reindex", "remember", "review"),
}
# These must leave the database as they find it, or may be talking to a team server instead.
UNPREPARED = {
    *("restore", "makemigrations", "showmigrations", "check", "setup", "doctor"),
    *("learn", "remember", "review", "check_diff", "export_rules"),
}


def main() -> None:
    # Imports make many objects and almost no garbage; collecting during them is wasted time.
    gc.disable()
    isolate()
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] not in (["-h"], ["--help"]):
        from memory_site.management.hook import run_hook

        run_hook(sys.argv[2:])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if (message := _one_line(error)) is None:
            raise
        sys.exit(f"teamlore: {message}")


def _run(arguments: list[str]) -> None:
    name = arguments[0] if arguments else "help"
    if name in ("--version", "version"):
        from importlib.metadata import version

        print(f"teamlore {version('teamlore')}")
        return
    if name == "help" and arguments[1:]:
        name, arguments = arguments[1], [arguments[1], "--help"]
    asks_for_help = name == "help" or bool({"-h", "--help"} & set(arguments))
    unprepared = name in UNPREPARED or asks_for_help or _is_relay(name, arguments)
    lists_logins = name == "token" and "list" in arguments
    start(web=name not in LEAN or lists_logins, prepare=not unprepared)

    from django.core.management import get_commands, load_command_class

    from contexts.errors import UserError

    commands = get_commands()
    if name in ("help", "-h", "--help"):
        print("usage: teamlore COMMAND [--help]\n")
        for ours in sorted(command for command, app in commands.items() if app == "memory_site"):
            print(f"  {ours:<18} {load_command_class(commands[ours], ours).help}")
        return
    if name not in commands:
        raise UserError(f"There is no command {name!r}. `teamlore help` lists them.")
    command = load_command_class(commands[name], name)
    gc.freeze()
    gc.enable()
    command.run_from_argv(["teamlore", *arguments])


def _is_relay(name: str, arguments: list[str]) -> bool:
    if name != "run_mcp":
        return False
    from mcp_bridge.team_server import named_url

    return bool(named_url()) or any(word.partition("=")[0] == "--url" for word in arguments)


def _one_line(error: Exception) -> str | None:
    """What to tell the user, or None for a fault of ours, which deserves its traceback."""
    import sqlite3

    from django.db import DatabaseError, IntegrityError, ProgrammingError

    from contexts.errors import UserError
    from contexts.redaction import redact

    message = redact(" ".join(str(error).split()))
    if isinstance(error, UserError | OSError):
        return message
    if isinstance(error, ProgrammingError):
        return f"The database is not ready ({message}). Run: teamlore migrate"
    if isinstance(error, DatabaseError | sqlite3.Error) and not isinstance(error, IntegrityError):
        return f"The database cannot be used: {message}"
    return None
