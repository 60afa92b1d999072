"""Naming a command's output files, and writing each whole or not at all."""

import os
import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from io import FileIO
from itertools import chain, count
from pathlib import Path
from typing import BinaryIO

from gazed.errors import GazedError


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Open a binary file that takes its name only once it is complete and on disk.

    If the block raises, nothing stays behind, and an older file of that name is untouched.

    Args:
        path: The file to write. Missing folders are made.

    Raises:
        GazedError: The file cannot be written, as on a full disk.
    """
    with whole_files() as create, create(path) as file:
        yield file


@contextmanager
def whole_files(private: bool = False) -> Iterator[Callable[[Path], AbstractContextManager[BinaryIO]]]:
    """Like `whole_file`, for files that belong together: none takes its name until all are complete.

    Args:
        private: Whether only their owner may read them.

    Yields:
        A function that opens one of the files, for use in a `with` statement.
    """
    drafts: dict[Path, Path] = {}

    @contextmanager
    def create(path: Path) -> Iterator[BinaryIO]:
        with _naming_failure(path):
            if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
                with path.open("wb") as file:
                    yield file
                return
            target = path.resolve()  # so that a link stays a link
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".{secrets.token_hex(6)}.partial")
            with open(draft, "xb", opener=partial(os.open, mode=0o600 if private else 0o666)) as file:
                drafts[draft] = target
                yield file
                file.flush()
                os.fsync(file.fileno())  # some disks report that they are full only now

    try:
        yield create
        for draft, target in drafts.items():
            with _naming_failure(target):
                draft.replace(target)
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


def write_whole(contents: Mapping[Path, str | bytes], private: bool = False) -> None:
    """Write all of these files, or none.

    Args:
        contents: What each path is to hold. Text is written as UTF-8, with its line ends as they are.
        private: Whether only their owner may read them.

    Raises:
        GazedError: A file cannot be written, as on a full disk.
    """
    with whole_files(private) as create:
        for path, content in contents.items():
            with create(path) as file:
                file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def _naming_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GazedError(f"{path} was not written: {error.strerror or error}") from error


def stem(path: Path) -> str:
    """The name without its ending, which may be a double one such as .asc.gz.

    Args:
        path: Any file.
    """
    return Path(re.sub(r"(?i)(?<=.)\.gz$", "", path.name)).stem


def distinct_names(inputs: Sequence[Path]) -> list[str]:
    """Each input's stem, lengthened by its ending, its folder or a number where two would be the same.

    Args:
        inputs: The files that a command was given.
    """
    names = [stem(path) for path in inputs]
    for lengthen in (
        lambda path: path.name.replace(".", "_"),
        lambda path: f"{path.absolute().parent.name}_{stem(path)}",
    ):
        counts = Counter(name.casefold() for name in names)  # Windows and macOS ignore case
        longer = [lengthen(path) for path in inputs]
        longer_counts = Counter(name.casefold() for name in longer)
        names = [
            new if counts[name.casefold()] > 1 and longer_counts[new.casefold()] == 1 else name
            for name, new in zip(names, longer, strict=True)
        ]
    return numbered_apart(names, "_")


def numbered_apart(names: Sequence[str], joint: str) -> list[str]:
    """The names, with a number added to each that repeats an earlier one.

    Args:
        names: Compared without regard to case.
        joint: What stands between a name and its number.
    """
    taken: set[str] = set()
    result = []
    for name in names:
        candidate, number = name, 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{name}{joint}{number}"
        taken.add(candidate.casefold())
        result.append(candidate)
    return result


def output_paths(inputs: Sequence[Path], folder: Path, suffix: str) -> list[Path]:
    """A path in `folder` for each input: all different, and none of them an input.

    Args:
        inputs: The files that a command was given.
        folder: Where its outputs go.
        suffix: Their ending, such as ".csv".
    """
    paths = [folder / f"{name}{suffix}" for name in distinct_names(inputs)]
    for path in paths:
        refuse_overwriting(path, inputs)
    return paths


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    """Raise `GazedError` if writing `output` would destroy an input.

    Args:
        output: A file about to be written.
        inputs: The files that a command was given.
    """
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise GazedError(f"{output} is an input, and would be overwritten: choose another --out")


def name_suffixes() -> Iterator[str]:
    """What to add to a name, in turn, until it is an unused one."""
    return chain([""], (f"-{number}" for number in count(2)))


def create_private(wanted: Path) -> FileIO:
    """A new file that only its owner can read.

    Args:
        wanted: Its path. If that is taken, a number is added to the name.
    """
    suffixes = name_suffixes()
    while True:
        with suppress(FileExistsError):
            path = wanted.with_stem(wanted.stem + next(suffixes))
            return FileIO(path, "x", opener=partial(os.open, mode=0o600))
