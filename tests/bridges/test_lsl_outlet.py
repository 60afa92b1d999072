import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from daemons import running_daemon, wait_for

from gazed.client.clock import local_offset_s
from gazed.sources.lsl.finding import find_stream
from gazed.sources.lsl.layout import Layout
from gazed.sources.lsl.library import import_pylsl
from gazed.sources.lsl.settings import LslSettings

pytestmark = pytest.mark.usefixtures("loopback_only")
DISCOVERY_PORT = 16571


def udp_addresses(daemon):
    children = psutil.Process(daemon.pid).children()
    return {tuple(each.laddr) for child in children for each in child.net_connections("udp")}


def test_gaze_and_markers_carry_the_time_at_which_they_happened(tmp_path):
    pylsl = import_pylsl(use_network=False)
    with running_daemon(tmp_path, "--lsl-outlet", "--binocular") as daemon, daemon.connect() as gaze:
        inlets = [
            pylsl.StreamInlet(find_stream(pylsl, LslSettings(stream=name)))
            for name in ("gazed", "gazed-markers")
        ]
        for inlet in inlets:
            inlet.open_stream(30)
        description, screen = inlets[0].info(30).as_xml(), gaze.screen
        assert [host for host, port in udp_addresses(daemon) if port == DISCOVERY_PORT] == ["127.0.0.1"]

        flip_s, messages = time.perf_counter() - 0.02, []
        with closing(gaze.stream()) as stream:
            gaze.mark("DISPLAY CHANGE COMPLETED ü", flip_s)
            while sum(message.kind == "landing" for message in messages) < 3:
                messages.append(next(stream))
        gaze.mark("end")
        markers, rows, stamps_s = {}, [], []
        while "end" not in markers:
            (text,), stamp_s = inlets[1].pull_sample(30)
            markers[text] = stamp_s
        while not stamps_s or stamps_s[-1] < markers["end"]:
            row, stamp_s = wait_for(lambda: (pulled := inlets[0].pull_sample(1))[0] and pulled)
            rows.append(row)
            stamps_s.append(stamp_s)

    to_host_s = local_offset_s(pylsl.local_clock)
    assert markers["DISPLAY CHANGE COMPLETED ü"] + to_host_s == pytest.approx(flip_s, abs=0.001, rel=0)
    samples = [message for message in messages if message.kind == "sample"]
    t_ms, captured_s = np.array([(sample.t_ms, sample.captured_s) for sample in samples]).T
    landing = messages[-1]
    for text, happened_ms in (("START", landing.began_ms), ("END", landing.landed_ms)):
        stamp_s = markers[f"SACCADE {text} {landing.saccade}"] + to_host_s
        assert stamp_s == pytest.approx(np.interp(happened_ms, t_ms, captured_s), abs=0.001, rel=0)

    first = np.abs(np.array(stamps_s) + to_host_s - captured_s[0]).argmin()
    sent = slice(first, first + len(samples))
    assert np.array(stamps_s[sent]) + to_host_s == pytest.approx(captured_s, abs=0.0002, rel=0)
    # A reader that knows only XDF's descriptions gets both eyes back.
    layout = Layout(description, LslSettings(min_confidence=0), screen)
    eyes = np.array([layout.eyes(row) for row in rows[sent]])
    assert eyes == pytest.approx(np.array([sample.raw[1:7] for sample in samples]), abs=1e-3, nan_ok=True)


def test_nothing_is_published_unless_it_is_asked_for(tmp_path):
    with running_daemon(tmp_path) as daemon:
        assert not udp_addresses(daemon)
