from pathlib import Path

from docstring_rules import docstring_faults

SOURCE = Path(__file__).parents[1] / "gazed"


def test_every_public_name_explains_itself_and_its_parameters():
    assert [fault for path in sorted(SOURCE.rglob("*.py")) for fault in docstring_faults(path)] == []


def test_the_rules_find_each_kind_of_fault(tmp_path):
    (path := tmp_path / "bare.py").write_text('def bare(): ...\ndef vague(size, **options):\n    "Draws."\n')
    assert [fault.split(": ")[-1] for fault in docstring_faults(path)] == [
        "the module has no docstring",
        "bare has no docstring",
        "vague does not explain size",
        "vague hides options in **options",
    ]
