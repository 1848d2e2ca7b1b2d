"""Serving one of the registry's files as a poor line or a strict mirror would."""

import os
import re
import threading
import time

_BLOCK = 1 << 16


def large_wheel(registry, size, version="1.0"):
    wheel = registry.add_wheel(
        "large", version, files={"large_stub.py": "", "a.bin": os.urandom(size)}
    )
    registry.add_metadata(wheel)
    return wheel


class PoorLine:
    """``rate`` and ``drops_after`` are in bytes, for each connection."""

    def __init__(self, path, rate=None, drops_after=None, has_ranges=True, most_connections=99):
        self.name, self.content = path.name, path.read_bytes()
        self.rate, self.drops_after = rate, drops_after
        self.has_ranges, self.most_connections = has_ranges, most_connections
        self.sent = self.drops = self.refusals = self.connections = self.most_at_once = 0
        self._counting = threading.Lock()

    def __call__(self, handler):
        if not handler.path.endswith(self.name):
            return False
        with self._counting:
            is_refused = self.connections >= self.most_connections
            self.refusals += is_refused
            self.connections += not is_refused
            self.most_at_once = max(self.most_at_once, self.connections)
        if is_refused:
            handler.send_error(429)
            return True
        try:
            self._serve(handler)
        finally:
            with self._counting:
                self.connections -= 1
        return True

    def _serve(self, handler):
        size, asked = (
            len(self.content),
            re.fullmatch(r"bytes=(\d+)-(\d*)", handler.headers.get("Range", "")),
        )
        is_part = asked and self.has_ranges
        first, end = (int(asked[1]), int(asked[2] or size - 1) + 1) if is_part else (0, size)
        handler.send_response(206 if is_part else 200)
        if is_part:
            handler.send_header("Content-Range", f"bytes {first}-{end - 1}/{size}")
        handler.send_header("Content-Length", str(end - first))
        handler.end_headers()
        body = memoryview(self.content)[first:end][: self.drops_after]
        self.drops += len(body) < end - first
        for at in range(0, len(body), _BLOCK):
            time.sleep(_BLOCK / self.rate if self.rate else 0)
            written = handler.wfile.write(body[at : at + _BLOCK])
            with self._counting:
                self.sent += written
