"""File contents by blob id, through one long-lived `git cat-file --batch`."""

import contextlib
import subprocess
import threading
import weakref
from collections.abc import Sequence

from ingestion.git.runner import Git, kill

MAX_FILE_BYTES = 2_000_000
# A batch of requests must fit the smallest pipe (4 KB), or both sides would wait for the other.
BATCH = 50


class BlobReader:
    def __init__(self, git: Git) -> None:
        self._git = git
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, blobs: Sequence[str], limit: int) -> list[bytes | None]:
        """Contents of up to BATCH blobs, in order; None for one that is missing or over `limit`."""
        contents: list[bytes | None] = []
        with self._lock:
            while len(contents) < len(blobs):
                try:
                    self._request(blobs[len(contents) :], limit, contents)
                except (EOFError, BrokenPipeError):
                    # git exits at a blob that a partial clone lacks. Go on with the next one.
                    contents.append(None)
                    self.close()
                except BaseException:
                    self.close()  # Unread replies would answer the next request.
                    raise
        return contents

    def close(self) -> None:
        if self._process:
            self._process = None
            self._end()

    def _request(self, blobs: Sequence[str], limit: int, contents: list[bytes | None]) -> None:
        if self._process is None:
            self._process = self._git.start(
                "cat-file", "--batch", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            self._end = weakref.finalize(self, _end, self._process)
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        requests.write("".join(f"{blob}\n" for blob in blobs).encode())
        requests.flush()
        for _ in blobs:
            header = replies.readline()
            if not header:
                raise EOFError
            size = header.split()[-1]
            if not size.isdigit():
                contents.append(None)
            elif int(size) > limit:
                contents.append(None)
                self.close()  # Cheaper than draining it.
                return
            else:
                content = replies.read(int(size))
                if not replies.read(1):
                    raise EOFError
                contents.append(content)


def _end(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(OSError), process:
        kill(process)
