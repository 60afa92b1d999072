"""Small recordings for the readers' tests."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from typer.testing import CliRunner

from gazed.cli.main import build_app

EYELINKIO_FILES = Path(find_spec("eyelinkio").origin).parent / "tests" / "data"

COUNT = 40
T_MS = 1000.0 + np.arange(COUNT)
X_PX = np.round(600.5 + 3.7 * np.arange(COUNT), 1)
Y_PX = np.round(500.2 - 1.3 * np.arange(COUNT), 1)
# On the screen of `asc_text`: 1280 x 1024 pixels, 40 x 50 a degree.
X_DEG = (X_PX - 640) / 40
Y_DEG = (512 - Y_PX) / 50

ASC_HEADER = "** CONVERTED FROM a.edf using edfapi 4.2\n** DATE: Mon Jan  5 10:00:00 2026\n**\n\n"
GAZE_COORDS = "MSG\t900 GAZE_COORDS 0.00 0.00 1279.00 1023.00\n"


def asc_rows(extra="\t...", t_ms=T_MS, x_px=X_PX, y_px=Y_PX, pupil=900.0):
    return [
        f"{t:.0f}\t{x:7.1f}\t{y:7.1f}\t{pupil:7.1f}{extra}\n"
        for t, x, y in zip(t_ms, x_px, y_px, strict=True)
    ]


def asc_block(rows=None, eyes="LEFT", promises="", rate=1000, kind="GAZE", end="  40.00\t  50.00"):
    return (
        f"START\t1000 \t{eyes}\tSAMPLES\tEVENTS\nPRESCALER\t1\nPUPIL\tAREA\n"
        f"SAMPLES\t{kind}\t{eyes}{promises}\tRATE\t{rate:7.2f}\tTRACKING\tCR\tFILTER\t2\n"
        + "".join(asc_rows() if rows is None else rows)
        + (f"END\t2000 \tSAMPLES\tEVENTS\tRES\t{end}\n" if end else "")
    )


def asc_text(*blocks, coords=GAZE_COORDS):
    return ASC_HEADER + coords + "".join(blocks or [asc_block()])


def table_text(header="t_ms,x_deg,y_deg", columns=(T_MS, X_DEG, Y_DEG), separator=","):
    rows = (
        separator.join(v if isinstance(v, str) else f"{v:.4f}" for v in row)
        for row in zip(*columns, strict=True)
    )
    return "\n".join([header, *rows]) + "\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_standard(recording, side="L"):
    np.testing.assert_array_equal(recording.t_ms, T_MS)
    np.testing.assert_allclose(recording.eyes[side].x_deg, X_DEG, atol=1e-4)
    np.testing.assert_allclose(recording.eyes[side].y_deg, Y_DEG, atol=1e-4)
    assert recording.rate_hz == 1000


def assert_same(one, other):
    assert list(one.eyes) == list(other.eyes)
    np.testing.assert_array_equal(list(one.samples()), list(other.samples()))


def run_gazed(*arguments):
    """The command's output. Its errors are raised."""
    words = [str(argument) for argument in arguments]
    result = CliRunner().invoke(build_app(words), words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout
