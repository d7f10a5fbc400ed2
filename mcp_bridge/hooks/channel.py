"""Hand a hook's input to a `run_mcp` of the same user, which has everything loaded already.

Each `run_mcp` announces itself in a file that only the user can read: an address, and two secrets
by which the hook and it prove to each other that they have read that file. The address is a Unix
socket in a private folder or, on Windows, a loopback port.

This runs on every file that an agent reads, so it imports only what is built into Python.
"""

# ruff: noqa: PTH100, PTH106, PTH108, PTH111, PTH112, PTH116, PTH118, PTH120, PTH123, PTH208
import _socket
import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SECRET_BYTES = 32
# A process that started before an upgrade, or from another installation, has another version.
VERSION = f"{sys.hexversion} {__file__} {os.stat(__file__).st_mtime_ns}"
# Windows takes two seconds to refuse a port that nothing listens on.
_CONNECT_SECONDS = 0.2
# A process that is suspended, with its client, still accepts connections.
_GREETING_SECONDS = 0.8
_DATABASE_VARIABLES = ("TEAMLORE_DATABASE_URL", "TEAMLORE_DATABASE_URL_FILE", "TEAMLORE_HOME_FILE")


def settings(url: str, home: str) -> "tuple[str, list[str]]":
    """The folder for hooks' own files, and what decides whose knowledge this process serves."""
    url, home = url or variable("TEAMLORE_URL"), home or variable("TEAMLORE_HOME")
    names = ["TEAMLORE_TOKEN", "XDG_CONFIG_HOME"] if url else list(_DATABASE_VARIABLES)
    names += [] if url or home else ["XDG_DATA_HOME"]
    # Some clients pass a server no variable but HOME, and those that its entry names.
    folder = os.path.abspath(os.path.expanduser(home or "~/.cache/teamlore"))
    return os.path.join(folder, "hooks"), [url, *map(variable, names)]


def split_option(word: str) -> list[str]:
    """`--url=U` as the two words that it stands for."""
    return word.split("=", 1) if word.startswith("--") else [word]


def variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    # Some clients pass "${NAME}" on as it stands when the variable is not set.
    return "" if value.startswith("${") else value


def ask_listener(request: "dict[str, Any]") -> bytes | None:
    """The hook's output, or None if no process that is up will answer for this one."""
    for file, announced in listeners(request["state"], request["folder"]):
        if announced["version"] != VERSION or not (connection := connect(file, announced)):
            continue
        try:
            connection.settimeout(_GREETING_SECONDS)
            connection.sendall(announced["password"])
            if receive_exactly(connection, SECRET_BYTES) == announced["greeting"]:
                connection.settimeout(None)
                send(connection, request)
                if (output := receive(connection)) is not None:
                    return output
        except TimeoutError:  # There is no time to wait for a second one.
            return None
        except OSError:
            continue
        finally:
            connection.close()
    return None


def listeners(state: str, folder: str = "") -> "list[tuple[str, dict[str, Any]]]":
    """Each announcement with its file: those that started in `folder` first, then the newest."""
    found = []
    for name in os.listdir(state) if os.path.isdir(state) else ():
        if name.endswith(".listener"):
            try:
                with open(file := os.path.join(state, name), "rb") as stream:
                    found.append((file, marshal.load(stream)))
            except (OSError, EOFError, ValueError):
                continue
    return sorted(found, key=lambda each: (each[1]["folder"] != folder, -each[1]["started"]))


def connect(file: str, announced: "dict[str, Any]") -> "_socket.socket | None":
    """None if its process has ended, whose files are then deleted."""
    address = announced["address"]
    connection = _socket.socket(_socket.AF_UNIX if isinstance(address, str) else _socket.AF_INET)
    try:
        connection.settimeout(_CONNECT_SECONDS)
        connection.connect(address)
    except OSError as error:
        connection.close()
        if isinstance(error, ConnectionRefusedError | FileNotFoundError | TimeoutError):
            withdraw(file, address)
        return None
    return connection


def withdraw(file: str, address: object) -> None:
    try:
        os.unlink(file)
        if isinstance(address, str):
            os.unlink(address)
            os.rmdir(os.path.dirname(address))
    except OSError:
        pass


def send(connection: _socket.socket, value: "Any") -> None:
    data = marshal.dumps(value)
    connection.sendall(len(data).to_bytes(4) + data)


def receive(connection: _socket.socket) -> "Any":
    """Only from a peer that has proved itself."""
    size = int.from_bytes(receive_exactly(connection, 4))
    return marshal.loads(receive_exactly(connection, size))


def receive_exactly(connection: _socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        if not (chunk := connection.recv(min(size - len(data), 1 << 20))):
            raise ConnectionResetError
        data += chunk
    return bytes(data)
