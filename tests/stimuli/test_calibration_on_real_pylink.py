"""A real recording's gaze, through the real pylink's path, to the pixels of a scotoma."""

import numpy as np
import pytest
from fake_tracker import CALIBRATE, fake_daemon
from windows import flipped_pixels

import gazed
from gazed import stimuli


def test_a_real_recordings_gaze_reaches_a_scotoma(loopback_only, shared, make_window, operator, tmp_path):
    pytest.importorskip("pylink")
    path = shared / "data" / "formats" / "mono1000.asc"
    (eye,) = gazed.read(path).eyes.values()
    with (
        fake_daemon(tmp_path, library="real", recording=str(path)) as daemon,
        daemon.connect(stale_ms=5000) as gaze,
    ):
        win = make_window(fullscr=True)
        operator(*CALIBRATE)
        stimuli.calibrate(win, gaze)
        stimuli.Scotoma(win, gaze, 40, color="red", mode="hold", autoDraw=True)
        messages, centres = gaze.stream(), []
        with stimuli.trial(gaze, 1):
            samples = (message for message in messages if message.kind == "sample")
            first = [next(samples) for _ in range(500)]
            while len(centres) < 20 or np.ptp(centres, axis=0).max() < 50:
                picture = flipped_pixels(win)
                y, x = np.nonzero(picture[..., 0] > 127)
                if 0 < len(x) < 2000:  # during a blink, the mask may cover the window
                    centres.append(np.array([x.mean() + 0.5, y.mean() + 0.5]) * 1920 / picture.shape[1])
        screen = gaze.screen

    np.testing.assert_allclose([sample.raw.right_x_deg for sample in first], eye.x_deg[:500], atol=1e-4)
    recorded_px = np.column_stack(screen.to_px(eye.x_deg, eye.y_deg, np))
    misses_px = [np.nanmin(np.hypot(*(recorded_px - centre).T)) for centre in centres]
    assert max(misses_px) < 5
