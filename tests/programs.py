"""Run an outside server for the length of a test."""

import socket
import subprocess
from contextlib import contextmanager

from tests.installation import eventually


@contextmanager
def listening(command, port):
    def answers():
        assert process.poll() is None, f"{command[0]} exited"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(list(map(str, command))) as process:
        try:
            eventually(answers)
            yield
        finally:
            process.terminate()
