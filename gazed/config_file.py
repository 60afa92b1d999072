"""Reading settings from TOML, with errors that name the key and what is allowed."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from gazed.errors import GazedError

Settings = TypeVar("Settings", bound=msgspec.Struct)

_MOST_CHARACTERS = 1_000_000
_BACKSLASH_ADVICE = "write a Windows path in single quotes, as in 'C:\\data\\new'"


def read_settings(path: Path, kind: type[Settings]) -> Settings:
    """Read and check a TOML file. Relative paths in it count from its folder.

    Args:
        path: The file.
        kind: The struct to fill, whose fields are the allowed keys and sections.

    Raises:
        GazedError: Naming the first wrong key or value, and what is allowed there.
    """
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MOST_CHARACTERS + 1)
        if len(text) > _MOST_CHARACTERS:
            raise GazedError(f"{path} is over 1 MB, so it is no settings file")
        table = msgspec.toml.decode(text)
    except UnicodeDecodeError as error:
        raise GazedError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except msgspec.DecodeError as error:
        advice = f"; {_BACKSLASH_ADVICE}" if "escape" in str(error) or "hex" in str(error) else ""
        raise GazedError(f"{path} is not valid TOML: {error}{advice}") from error
    try:
        return _section(table, kind, "", path.absolute().parent)
    except ValueError as error:
        raise GazedError(f"{path}: {error}") from error


def _section(table: dict[str, Any], kind: type[Settings], prefix: str, folder: Path) -> Settings:
    fields = {field.name: field for field in msgspec.structs.fields(kind)}
    for key in table:
        if key not in fields:
            raise ValueError(f"unknown key {prefix + key!r}{_guess(key, kind)}; allowed: {', '.join(fields)}")
    if missing := [prefix + name for name, field in fields.items() if field.required and name not in table]:
        raise ValueError(f"missing {', '.join(missing)}")
    return kind(
        **{key: _value(value, fields[key].type, prefix + key, folder) for key, value in table.items()}
    )


def _value(value: Any, annotation: Any, key: str, folder: Path) -> Any:
    expected = _unless_unset(annotation)
    if isinstance(expected, inspect.StructType) and isinstance(value, dict):
        return _section(value, expected.cls, f"{key}.", folder)
    try:
        # TOML tells 1000.0 from 1000, and people do not.
        checked = msgspec.convert(int(value) if _is_whole(value) else value, annotation)
    except msgspec.ValidationError:
        raise ValueError(
            f"{key} = {value!r:.60} is not allowed; it must be {_allowed(expected, key)}"
        ) from None
    if not isinstance(expected, inspect.Metadata):  # which marks a path
        return checked
    if not checked.strip() or min(checked) < " ":
        advice = _BACKSLASH_ADVICE if checked.strip() else "leave the key out for the default"
        raise ValueError(f"{key} = {value!r:.60} is not a path; {advice}")
    try:
        return str(folder / Path(checked).expanduser())
    except RuntimeError:
        raise ValueError(f"{key} = {value!r:.60} names an unknown home folder") from None


def _is_whole(value: Any) -> bool:
    return isinstance(value, float) and value.is_integer()


def _unless_unset(annotation: Any) -> inspect.Type:
    expected = inspect.type_info(annotation)
    if not isinstance(expected, inspect.UnionType):
        return expected
    kinds = tuple(kind for kind in expected.types if not isinstance(kind, inspect.NoneType))
    return kinds[0] if len(kinds) == 1 else inspect.UnionType(kinds)


def _allowed(expected: inspect.Type, key: str) -> str:
    match expected:
        case inspect.UnionType(types=kinds):
            return ", or ".join(_allowed(kind, key) for kind in kinds)
        case inspect.LiteralType(values=values) if isinstance(values[0], str):
            return f"one of {', '.join(map(repr, values))}"
        case inspect.LiteralType(values=values):
            return f"one of {', '.join(map(str, values))}, without quotes"
        case inspect.IntType() | inspect.FloatType():
            limits = {"above": expected.gt, "at least": expected.ge, "at most": expected.le}
            bounds = " and ".join(f"{words} {limit}" for words, limit in limits.items() if limit is not None)
            return f"a {'whole ' * isinstance(expected, inspect.IntType)}number, {bounds}, without quotes"
        case inspect.BoolType():
            return "true or false, without quotes"
        case inspect.StructType():
            return f"a section, headed [{key}]"
    return "text in quotes"


def _guess(key: str, kind: type[msgspec.Struct]) -> str:
    if homes := [f"[{section}]" for section, keys in _sections(kind) if key in keys]:
        return f" (it belongs under {' or '.join(homes)})"
    close = get_close_matches(key.lower(), kind.__struct_fields__, n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def _sections(kind: type[msgspec.Struct]) -> Iterable[tuple[str, tuple[str, ...]]]:
    for field in msgspec.structs.fields(kind):
        if isinstance(expected := _unless_unset(field.type), inspect.StructType):
            yield field.name, expected.cls.__struct_fields__
