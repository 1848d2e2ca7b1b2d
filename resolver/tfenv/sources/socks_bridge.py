"""An HTTP proxy on loopback in front of a SOCKS one, for rattler, which knows only HTTP proxies."""

import os
import re
import select
import socket
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
from python_socks.sync import Proxy


@contextmanager
def http_proxy_for(socks: str, timeout: float) -> Iterator[str]:
    """Gives its address, with a password that keeps this machine's other users out."""
    login = f"tfenv:{os.urandom(16).hex()}"
    proxy = Proxy.from_url(re.sub(r"^(socks[45])[ah]", r"\1", socks), rdns=True)

    class Handler(BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError, ValueError, ProxyError, ProxyConnectionError, ProxyTimeoutError):
                _forward(self.request, proxy, b64encode(login.encode()).decode(), timeout)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://{login}@127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def _forward(client: socket.socket, proxy: Proxy, login: str, timeout: float) -> None:
    head = b""
    while b"\r\n\r\n" not in head and len(head) < 1 << 16 and (block := client.recv(4096)):
        head += block
    request, *headers = head.decode("latin-1").rstrip().split("\r\n")
    if not any(header.endswith(f"Basic {login}") for header in headers):
        return
    method, target, version = request.split()
    url = urlsplit(f"//{target}" if method == "CONNECT" else target)
    with proxy.connect(str(url.hostname), url.port or 80, timeout) as server:
        if method == "CONNECT":
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            kept = [h for h in headers if not h.lower().startswith(("proxy-", "connection:"))]
            path = url._replace(scheme="", netloc="").geturl()
            lines = [f"{method} {path} {version}", *kept, "Connection: close", "", ""]
            server.sendall("\r\n".join(lines).encode("latin-1"))
        while True:
            for source in select.select([client, server], [], [])[0]:
                if not (block := source.recv(1 << 16)):
                    return
                (server if source is client else client).sendall(block)
