"""CURVE keys, which encrypt both sockets and keep out whoever lacks them."""

import ipaddress
import os
import threading
from pathlib import Path
from typing import Any

import zmq
from zmq.utils import z85

from gazed.errors import GazedError
from gazed.wire.sockets import open_socket

_ZAP_ENDPOINT = "inproc://zeromq.zap.01"


def is_loopback(host: str) -> bool:
    """Whether only this PC can reach an address.

    Args:
        host: An IP address or a name.
    """
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def make_keys(folder: Path) -> None:
    """Write a key pair for the daemon and one for its clients, readable by their owner alone.

    Args:
        folder: Where to put them. Keys that are already there are never replaced.
    """
    from zmq.auth import create_certificates

    if any(folder.glob("server.key*")) or any(folder.glob("client.key*")):
        raise GazedError(f"{folder} already holds keys; name another folder, or delete them first")
    umask = os.umask(0o077)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("server", "client"):
            create_certificates(folder, name)
    finally:
        os.umask(umask)


def client_options(folder: str | Path | None) -> dict[int, bytes]:
    """Socket options with which a client is let in.

    Args:
        folder: Holds `server.key` and `client.key_secret`; None for a daemon without keys.
    """
    if folder is None:
        return {}
    public, secret = _load(folder, "client.key_secret")
    server, _ = _load(folder, "server.key")
    return {zmq.CURVE_PUBLICKEY: public, zmq.CURVE_SECRETKEY: secret, zmq.CURVE_SERVERKEY: server}


class Gatekeeper:
    """Lets in only the holders of the client key. Its thread sleeps except while somebody connects.

    ZeroMQ asks it about each connection, by the protocol of rfc.zeromq.org/spec/27. pyzmq's own
    authenticator needs an asyncio loop of a kind that Windows does not make by default.

    Args:
        context: The context of the sockets to guard.
        folder: The keys, as `make_keys` wrote them.

    Attributes:
        options: What to set on each of those sockets.
    """

    def __init__(self, context: zmq.Context, folder: str | Path) -> None:
        self.options = {zmq.CURVE_SERVER: 1, zmq.CURVE_SECRETKEY: _load(folder, "server.key_secret")[1]}
        self._client_key = z85.decode(_load(folder, "client.key")[0])
        # The context closes this last. Until then nobody gets in unasked, even if the thread has ended.
        self._questions = open_socket(context, zmq.REP)
        self._questions.bind(_ZAP_ENDPOINT)
        self._stop = open_socket(context, zmq.REQ)
        self._stop.connect(_ZAP_ENDPOINT)
        self._thread = threading.Thread(target=self._answer, name="key check", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """End the thread."""
        self._stop.send(b"")
        self._thread.join()

    def _answer(self) -> None:
        while (question := self._questions.recv_multipart()) != [b""]:
            version, request_id, _domain, _address, _identity, *credentials = question
            status = b"200" if credentials == [b"CURVE", self._client_key] else b"400"
            self._questions.send_multipart([version, request_id, status, b"", b"", b""])


def _load(folder: str | Path, name: str) -> tuple[bytes, Any]:
    from zmq.auth import load_certificate

    path = Path(folder).expanduser() / name
    try:
        public, secret = load_certificate(path)
        if len(public) != 40 or (name.endswith("secret") and len(secret or b"") != 40):
            raise ValueError
    except (OSError, ValueError) as error:
        raise GazedError(f"{path} is missing or holds no key; `gazed keys FOLDER` makes keys") from error
    return public, secret
