import random
import threading
from time import perf_counter

import msgspec
import pytest
import zmq
from daemons import wait_for

from gazed.client.control import ControlClient
from gazed.errors import GazedError
from gazed.service.control_server import ControlServer
from gazed.wire.sockets import bind, open_socket

pack = msgspec.msgpack.encode


@pytest.fixture
def ask(gaze):
    with open_socket(zmq.Context.instance(), zmq.REQ, {zmq.RCVTIMEO: 30_000}) as socket:
        socket.connect(f"tcp://127.0.0.1:{gaze.status.control_port}")

        def request(*frames):
            socket.send_multipart(frames)
            return msgspec.msgpack.decode(socket.recv())

        yield request


@pytest.mark.parametrize(
    ("frames", "words"),
    [
        ([b""], "malformed"),
        ([b"\xc1 not msgpack"], "malformed"),
        ([pack([1, 2])], "malformed"),
        ([b"\x82\xa4name\xa1x\xa4args" + b"\x91" * 100_000 + b"\x01"], "malformed"),
        ([pack({"name": "status"}), b"more"], "single frame"),
        ([pack({"name": "mark", "args": ["x" * 3_000_000, 0]})], "over the limit"),
        ([pack({"name": "mark", "args": [1, 2]})], "wrong arguments for mark"),
        ([pack({"name": "mark", "args": ["x", float("nan")]})], "wrong arguments for mark"),
        ([pack({"name": "frame", "args": []})], "wrong arguments for frame"),
        ([pack({"name": "close"})], "no call named 'close'"),
        ([pack({"name": "stop", "expires_s": -1.0})], "given up"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_gets_an_error_and_the_daemon_goes_on(ask, frames, words):
    assert words in ask(*frames)["error"]
    assert ask(pack({"name": "status", "id": 7}))["value"]["state"] == "streaming"


def test_damaged_requests_all_get_an_answer(ask):
    chance = random.Random(0)
    for _ in range(200):
        request = bytearray(pack({"name": "mark", "args": ["text", 1.5]}))
        request[chance.randrange(len(request))] = chance.randrange(256)
        assert "id" in ask(bytes(request))


def test_the_client_refuses_what_cannot_be_sent(gaze):
    with pytest.raises(GazedError, match="over the limit"):
        gaze.mark("x" * 2_000_000)
    with pytest.raises(GazedError, match="cannot be sent"):
        gaze.call("mark", object())


def test_a_failure_that_nobody_waits_for_becomes_a_notice(gaze, caplog):
    gaze.send("nonsense")
    wait_for(lambda: "no call named 'nonsense'" in caplog.text)
    assert any(notice.origin == "control" for notice in gaze.notices)


class Display:
    def __init__(self):
        self.drawn = []

    def draw(self, image):
        self.drawn.append(image)

    def key(self):
        return "escape"


@pytest.fixture
def control():
    """A client of a server whose "setup" calls back."""
    served, done = [], threading.Event()

    def handle(name, args, caller):
        served.append(name)
        if name == "setup":
            caller.tell("draw", b"\x00\xff")
            return caller.ask("key", timeout_s=args[0])
        return 1 / 0 if name == "crash" else served

    with open_socket(zmq.Context.instance(), zmq.ROUTER) as socket:
        endpoint = f"tcp://127.0.0.1:{bind(socket, '127.0.0.1', 0)}"
        server = ControlServer(socket, handle, served.append, lambda: None, lambda *_: False)

        def serve():
            while not done.is_set():
                server.poll() or socket.poll(10)

        (thread := threading.Thread(target=serve)).start()
        client = ControlClient(lambda: endpoint, {})
        yield client
        client.close()
        done.set()
        thread.join()


def test_callbacks_run_in_the_script_and_what_they_send_waits_its_turn(control):
    display = Display()
    display.key = lambda: control.send("from a callback", ()) or "escape"
    control.send("first", ())
    assert control.call("setup", [30], 30, display) == "escape"
    assert display.drawn == [b"\x00\xff"]
    assert control.call("list", (), 30) == ["first", "setup", "from a callback", "list"]


def test_a_failed_callback_reaches_the_script_and_spoils_no_later_call(control):
    broken, began_s = Display(), perf_counter()
    broken.draw = lambda image: 1 / 0
    with pytest.raises(ZeroDivisionError):
        control.call("setup", [100], 30, broken)
    assert control.call("setup", [30], 30, Display()) == "escape"
    assert perf_counter() - began_s < 100


def test_a_question_times_out_and_a_crash_is_an_error(control):
    with pytest.raises(GazedError, match="did not answer key"):
        control.call("setup", [0], 30, Display())
    with pytest.raises(GazedError, match="crash failed: ZeroDivisionError"):
        control.call("crash", (), 30)
