import numpy as np
import pytest

from gazed.errors import GazedError
from gazed.stimuli.perimetry import Perimetry, read_perimetry

# A right eye's 24-2 as it is printed: a loss above the nose, and the blind spot on the right.
RIGHT_24_2 = """\
            30  30  30  30
        30  30  30  30  30  30
    10  30  30  30  30  30  30  30
20  30  30  30  30  30  30  <0  30
30  30  30  30  30  30  30   5  30
    30  30  30  30  30  30  30  30
        30  30  30  30  30  30
            30  30  30  33
"""
RIGHT_LOSSES = {(-21, 9): 20, (-27, 3): 10, (15, 3): 30, (15, -3): 25}
LEFT_LOSSES = {(-x, y): loss for (x, y), loss in RIGHT_LOSSES.items()}
LEFT_24_2 = "\n".join(",".join(line.split()[::-1]) for line in RIGHT_24_2.splitlines())
TABLE = "x,y,dB\n-3,3,30\n3,3,12.5\n-3,-3,0\n3,-3,\n0,9,31\n"
TABLE_LOSSES = {(3, 3): 17.5, (-3, -3): 30}


@pytest.fixture
def read(tmp_path):
    def read(text, *arguments, encoding="utf-8", **options):
        (tmp_path / "patient.csv").write_text(text, encoding=encoding)
        return read_perimetry(tmp_path / "patient.csv", *arguments, **options)

    return read


def losses(field):
    return {(x, y): loss for x, y, loss in zip(field.x_deg, field.y_deg, field.loss_db, strict=True) if loss}


def numbered(values, eye="OD"):
    return f"id,eye,{','.join(f'l{n}' for n in range(1, len(values) + 1))}\n7,{eye},{','.join(values)}\n"


def long_table(field):
    rows = zip(field.x_deg, field.y_deg, field.loss_db, strict=True)
    return "x,y,td\n" + "".join(f"{x},{y},{-loss}\n" for x, y, loss in rows)


def test_a_24_2_lies_the_right_way_in_each_eye_and_layout(read):
    right, values = read(RIGHT_24_2, "right"), RIGHT_24_2.split()
    assert (len(right.x_deg), right.name, losses(right)) == (54, "patient", RIGHT_LOSSES)
    assert losses(read(LEFT_24_2, "left")) == losses(right.mirrored()) == LEFT_LOSSES
    assert losses(read(numbered(values))) == RIGHT_LOSSES
    assert losses(read(numbered(values, "OS"))) == LEFT_LOSSES
    without_blind_spot = [value for value in values if value not in ("<0", "5")]
    assert losses(read(numbered(without_blind_spot))) == {(-21, 9): 20, (-27, 3): 10}
    assert losses(read(long_table(right.mirrored()), "left")) == LEFT_LOSSES
    assert losses(read(long_table(right), "left")) == LEFT_LOSSES  # stored as a right eye
    with pytest.raises(GazedError, match="those of a left eye"):
        read(long_table(right.mirrored()), "right")


def test_a_10_2_has_its_68_points(read):
    field = read(numbered(["0", *["30"] * 66, "20"]))
    assert losses(field) == {(-1, 9): 30, (1, -9): 10}
    odd = range(-9, 10, 2)
    assert set(zip(field.x_deg, field.y_deg, strict=True)) == {
        (x, y) for x in odd for y in odd if np.hypot(x, y) < 9.1
    }


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TABLE, "utf-8-sig"),
        (TABLE.replace(",", "\t"), "utf-16"),
        ("Patient 7\n\n" + TABLE.replace(",", ";").replace(".", ",").replace("-", "−"), "utf-8"),
        (TABLE.replace("x,y,dB", "X (°),Y [deg],Sensitivity (dB)").replace(",0\n", ",<0\n"), "cp1252"),
        (TABLE.replace(",\n", ",NA\n").replace(",", "   "), "utf-8"),
    ],
)
def test_a_table_reads_as_people_save_it(read, text, encoding):
    field = read(text, encoding=encoding)
    assert (len(field.x_deg), losses(field)) == (4, TABLE_LOSSES)


def test_the_eye_and_the_measure_are_picked(read):
    both = "eye,x,y,sensitivity,td\n" + "".join(
        f"{eye},{x},1,20,{td}\n" for eye, td in (("OS", -4), ("OD", 2)) for x in (1, 2, 3)
    )
    assert list(read(both, "left").loss_db) == [4] * 3
    assert list(read(both, "right").loss_db) == [0] * 3
    assert list(read(both, "right", measure="sensitivity", normal_db=33).loss_db) == [13] * 3
    assert losses(read(TABLE, measure="defect")) == {(-3, 3): 30, (3, 3): 12.5, (0, 9): 31}
    with pytest.raises(GazedError, match="both eyes"):
        read(both)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RIGHT_24_2, "pass eye="),
        (TABLE.replace("12.5", "-12"), "need not be sensitivities"),
        (TABLE.replace("12.5", "high"), "line 3: 'high' is no number"),
        (TABLE.replace("12.5", "12,5"), "line 3 has more cells"),
        (TABLE.replace("12.5", "999"), "no decibels"),
        (TABLE.replace("0,9", "640,360"), "must be degrees"),
        (TABLE.replace("0,9", "3,3"), "given twice"),
        (TABLE.replace("dB", "age"), "no column is named dB"),
        (numbered(["30"] * 50), "fit no pattern"),
        ("", "found neither"),
    ],
)
def test_a_table_that_is_wrong_or_ambiguous_is_refused(read, text, message):
    with pytest.raises(GazedError, match=message):
        read(text)


@pytest.mark.parametrize("count", [3, 5, 40])
def test_the_loss_is_exact_at_each_point_and_never_beyond_those_measured(count):
    random = np.random.default_rng(count)
    field = Perimetry(*random.uniform(-20, 20, (2, count)), random.uniform(0, 30, count))
    assert field.loss_db_at(field.x_deg, field.y_deg) == pytest.approx(field.loss_db)
    along = field.loss_db_at(np.linspace(-60, 60, 20_000), 1)
    assert min(field.loss_db) - 1e-9 <= along.min() <= along.max() <= max(field.loss_db) + 1e-9
    assert np.abs(np.diff(along)).max() < 1
