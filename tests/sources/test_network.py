"""Proxies, and servers that do not answer as an index does."""

import select
import socket
import socketserver
import threading

import pytest

from tests.support.files import imports


class Socks(socketserver.StreamRequestHandler):
    """SOCKS 5, for which every host is this machine."""

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\5\0")
        is_name = self.rfile.read(4)[3] == 3
        self.rfile.read(self.rfile.read(1)[0] if is_name else 4)
        port = int.from_bytes(self.rfile.read(2), "big")
        with socket.create_connection(("127.0.0.1", port)) as server:
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            other = {server: self.request, self.request: server}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def socks_port():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.daemon_threads = True
        server.handle_error = lambda *arguments: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_address[1]
        server.shutdown()


@pytest.mark.parametrize(("name", "scheme"), [("ALL_PROXY", "socks5h"), ("all_proxy", "socks")])
def test_a_socks_proxy_carries_everything(create, registry, socks_port, monkeypatch, name, scheme):
    site = registry.url.replace("127.0.0.1", "mirror.invalid")
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"{site}/conda")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{site}/simple")
    monkeypatch.setenv(name, f"{scheme}://127.0.0.1:{socks_port}/")
    assert imports(create()["prefix"], "numpy_stub")


@pytest.mark.parametrize("index", ["/simple", "/conda"])
@pytest.mark.parametrize(
    ("status", "code"), [(401, "unauthorised"), (403, "unauthorised"), (200, "captive-portal")]
)
def test_a_refusal_and_a_sign_in_page_have_their_own_names(lock, registry, index, status, code):
    def answer(handler):
        if handler.path.startswith(index):
            handler.send_response(status)
            handler.send_header("Content-Type", "text/html")
            handler.end_headers()
            handler.wfile.write(b"<html><title>Campus</title><a href='/login'>Log in</a></html>")
        return handler.path.startswith(index)

    registry.misbehave = answer
    assert lock("--json", status=3).json["error"]["code"] == code


def test_a_stalled_index_is_given_up(lock, registry, monkeypatch):
    monkeypatch.setenv("TFENV_NETWORK_TIMEOUT", "1")
    registry.misbehave = lambda handler: "repodata" in handler.path and [handler.rfile.read(1)]
    assert lock("--json", status=3).json["error"]["code"] == "network"
