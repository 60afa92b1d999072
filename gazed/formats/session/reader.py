"""Reading gazed's own session files."""

import math
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

import msgspec
import numpy as np
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import StreamReader, breakup_chunk
from numpy.typing import NDArray
from zstandard import ZstdError

from gazed.errors import GazedError
from gazed.formats.recording import Eye, Recording, warn
from gazed.formats.session.layout import (
    GAP_TOPIC,
    HEADER_TOPIC,
    MAGIC,
    PROFILE,
    SAMPLE_COLUMNS,
    SAMPLE_TOPIC,
    SESSION_VERSION,
    Header,
)
from gazed.geometry import Screen
from gazed.messages import Hint, Message
from gazed.settings import PipelineSettings
from gazed.wire.calibration import Calibration
from gazed.wire.protocol import Frame, Gap, Marker, SourceTraits, Status

LARGEST_CHUNK_BYTES = 256 * 2**20  # a real one holds half a second, about 100 kB
RAW_COLUMNS = (SAMPLE_COLUMNS.names or ())[:8]

_CUT_OFF = "is still being written, or was cut off or damaged; it is read as far as it is sound"
_DAMAGE = (McapError, ZstdError, struct.error, ValueError, MemoryError)
_Kind = TypeVar("_Kind", bound=Message)


@dataclass(frozen=True)
class Session:
    """All that a session file holds. `read_session` makes one.

    Attributes:
        path: The file.
        header: Who was recorded, when, and with what settings.
        columns: A value for each sample, by the names in docs/session-files.md.
        faults: What is wrong with the file itself, in words.
    """

    path: Path
    header: Header
    columns: dict[str, NDArray[Any]]
    faults: list[str]
    _batches: dict[str, list[bytes]]
    _last_sample_ms: float | None

    @property
    def traits(self) -> SourceTraits:
        """What its source was and could do."""
        statuses = self.messages(Status)
        return statuses[-1].traits if statuses else SourceTraits()

    @property
    def calibrations(self) -> list[Calibration]:
        """Each calibration, validation and drift check, with its result."""
        return self.messages(Calibration)

    @property
    def gaps(self) -> list[Gap]:
        """Each stretch in which gaze should have been recorded and was not, with its cause."""
        gaps = self.messages(Gap)
        if _CUT_OFF in self.faults:
            cause = "the file was cut off, or is still being written"
            gaps.append(Gap(self._last_sample_ms or 0.0, None, cause))
        if (
            gaps
            and gaps[-1].duration_ms is None
            and [each.state for each in self.messages(Status)[-1:]] == ["idle"]
        ):
            # No gaze was wanted between the last sample and the script's last message.
            gaps[-1].began_ms = max([gaps[-1].began_ms, *(each.stamped_ms for each in self.messages(Marker))])
        return gaps

    def hints(self) -> dict[int, Hint]:
        """Each hint, by the row of the first sample for which it held. This needs the column `seq`."""
        return {int(np.searchsorted(self.columns["seq"], hint.seq)): hint for hint in self.messages(Hint)}

    def messages(self, kind: type[_Kind]) -> list[_Kind]:
        """Every stored message of one kind, in the order of publishing.

        Args:
            kind: Any class of message but `Sample`, for which there are `columns`.
        """
        decoder = msgspec.msgpack.Decoder(list[kind])  # type: ignore[valid-type]
        try:
            return [each for batch in self._batches.get(kind.kind, ()) for each in decoder.decode(batch)]
        except msgspec.DecodeError as error:
            raise GazedError(f"{self.path}: a {kind.kind} message is malformed: {error}") from error

    def recording(self, screen: Screen | None = None) -> Recording:
        """The pipeline's input as it was.

        Args:
            screen: Stands in for the stored screen; it changes no degrees.

        Raises:
            GazedError: The file holds no samples.
        """
        statuses = self.messages(Status)
        if not statuses or not len(self.columns["flags"]):
            causes = "; ".join(dict.fromkeys(gap.cause for gap in self.gaps))
            raise GazedError(
                f"{self.path} holds no samples: {causes or 'the tracker never recorded into it'}"
            )
        eyes = {
            side[0].upper(): Eye(*(self.columns[f"{side}_{name}"] for name in ("x_deg", "y_deg", "pupil")))
            for side in ("left", "right")
        }
        tracked = {
            side: eye
            for side, eye in eyes.items()
            if not all(np.isnan(column).all() for column in (eye.x_deg, eye.y_deg, eye.pupil))
        }
        lags_ms = [frame.lag_ms for frame in self.messages(Frame) if frame.lag_ms is not None]
        return Recording(
            self.path,
            self.columns["raw_t_ms"],
            tracked or {"L": eyes["L"]},
            self.columns["flags"],
            statuses[-1].rate_hz,
            screen or statuses[-1].screen,
            [(marker.stamped_ms, marker.text) for marker in self.messages(Marker)],
            participant=self.header.participant,
            display_lag_ms=median(lags_ms) if lags_ms else statuses[-1].display_lag_ms,
            gaps=[
                (
                    gap.began_ms,
                    math.inf if gap.duration_ms is None else gap.began_ms + gap.duration_ms,
                    gap.cause,
                )
                for gap in self.gaps
            ],
        )


def is_session(path: Path) -> bool:
    """Whether a file begins as a session file does.

    Args:
        path: The file.
    """
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_session(path: str | Path, columns: Iterable[str] = SAMPLE_COLUMNS.names or ()) -> Session:
    """Everything that can be read of a session file, also of one that is damaged or still being written.

    Args:
        path: The file.
        columns: Those of the samples' columns to keep; fewer save memory.

    Raises:
        GazedError: It is no session file, one of a later version, or has no header.
    """
    path = Path(path)
    faults: list[str] = []
    payloads = _payloads(path, faults)
    header = _take_header(path, payloads)
    buffers = {name: bytearray() for name in columns}
    batches = defaultdict(list)
    last_ms = None
    for topic, payload in payloads:
        if topic == SAMPLE_TOPIC:
            batch = _sample_batch(path, payload)
            for name, buffer in buffers.items():
                buffer += batch[name]
            last_ms = float(np.frombuffer(batch["t_ms"], SAMPLE_COLUMNS["t_ms"])[-1])
        else:
            batches[topic].append(payload)
    if GAP_TOPIC in batches:
        faults.append("has gaps where the recorder could not keep up or save, so a replay may differ from it")
    arrays = {name: np.frombuffer(buffer, SAMPLE_COLUMNS[name]) for name, buffer in buffers.items()}
    return Session(path, header, arrays, list(dict.fromkeys(faults)), batches, last_ms)


def read_session_recording(path: Path, screen: Screen | None = None) -> Recording:
    """A session file's gaze, as `gazed.read` gives it, with a warning for each of its faults.

    Args:
        path: The file.
        screen: Stands in for the stored screen.
    """
    session = read_session(path, RAW_COLUMNS)
    for fault in session.faults:
        warn(f"{path} {fault}")
    return session.recording(screen)


def stored_hints(path: Path) -> dict[int, Hint]:
    """The hints of a session file, as `Session.hints` gives them; none for any other kind of file.

    Args:
        path: A recording.
    """
    return read_session(path, ["seq"]).hints() if is_session(path) else {}


def read_header(path: Path) -> Header:
    """A session file's header, without reading the rest.

    Args:
        path: The file.
    """
    return _take_header(path, _payloads(path, []))


def pipeline_settings_for(path: Path, chosen: PipelineSettings | None = None) -> PipelineSettings:
    """What to replay a recording with: the settings that the user chose, else those stored in it, if any.

    Args:
        path: A recording of any kind.
        chosen: The settings of the user's own config, if one was given.
    """
    if not is_session(path):
        return chosen or PipelineSettings()
    stored = read_header(path).config.get("pipeline", {})
    known = {key: stored[key] for key in PipelineSettings.__struct_fields__ if key in stored}
    if chosen:
        for key, value in known.items():
            if key != "model" and getattr(chosen, key) != value:
                warn(f"{path} was recorded with pipeline.{key} = {value}, which --config overrides")
        return chosen
    try:
        settings = msgspec.convert(known, PipelineSettings)
    except msgspec.ValidationError as error:
        raise GazedError(f"{path}: its pipeline settings cannot be used ({error}); give --config") from error
    if settings.model and not Path(settings.model).is_file():
        return msgspec.structs.replace(settings, model=None)  # `model_mismatch` tells the user
    return settings


def model_mismatch(path: Path, model_sha256: str) -> str | None:
    """The text of a warning if a session was recorded with another model, else None.

    Args:
        path: A recording of any kind.
        model_sha256: The hash of the model in use now.
    """
    recorded = read_header(path).model_sha256 if is_session(path) else model_sha256
    if recorded == model_sha256:
        return None
    return (
        f"{path} was recorded with model {recorded[:12]}, and this is {model_sha256[:12]}: predictions will "
        "differ from the stored ones. To reproduce them, name that model as pipeline.model in a --config file"
    )


def _take_header(path: Path, payloads: Iterator[tuple[str, bytes]]) -> Header:
    topic, payload = next(payloads, ("", b""))
    if topic != HEADER_TOPIC:
        raise GazedError(f"{path} is cut off or damaged within its header, so nothing can be read")
    try:
        fields = msgspec.msgpack.decode(payload, type=dict[str, Any])
        if fields.get("version") != SESSION_VERSION:
            raise GazedError(
                f"{path} is a version {fields.get('version')} session file, and this gazed reads up to "
                f"version {SESSION_VERSION}: upgrade gazed"
            )
        return msgspec.convert(fields, Header)
    except msgspec.DecodeError as error:
        raise GazedError(f"{path}: its header is malformed: {error}") from error


def _sample_batch(path: Path, payload: bytes) -> dict[str, memoryview]:
    try:
        batch = msgspec.msgpack.decode(payload, type=dict[str, memoryview])
    except msgspec.DecodeError as error:
        raise GazedError(f"{path}: a batch of samples is malformed: {error}") from error
    names = SAMPLE_COLUMNS.names or ()
    lengths = {len(batch.get(name, b"")) / SAMPLE_COLUMNS[name].itemsize for name in names}
    if len(lengths) > 1 or not (length := lengths.pop()) or not length.is_integer():
        raise GazedError(f"{path}: a batch of samples has columns of unequal length")
    return batch


def _payloads(path: Path, faults: list[str]) -> Iterator[tuple[str, bytes]]:
    """The topic and payload of each message in a sound chunk."""
    topics = {}
    for chunk in _chunks(path, faults):
        try:
            if chunk.uncompressed_size > LARGEST_CHUNK_BYTES:
                raise ValueError("too large")
            contents = breakup_chunk(chunk, validate_crc=True)
        except _DAMAGE:
            faults.append("is damaged in places; what fails its checksum is left out")
            continue
        for record in contents:
            if isinstance(record, records.Channel):
                topics[record.id] = record.topic
            elif isinstance(record, records.Message) and record.channel_id in topics:
                yield topics[record.channel_id], record.data


def _chunks(path: Path, faults: list[str]) -> Iterator[records.Chunk]:
    """Read from the front, because a file that was never closed has no index."""
    if not is_session(path):
        raise GazedError(f"{path} is not a gazed session file")
    with path.open("rb") as file:
        reader = StreamReader(file, emit_chunks=True, record_size_limit=LARGEST_CHUNK_BYTES)
        try:
            for record in reader.records:
                if isinstance(record, records.Header) and record.profile != PROFILE:
                    raise GazedError(f"{path} is an MCAP file, but not one that gazed recorded")
                if isinstance(record, records.Chunk):
                    yield record
                elif isinstance(record, records.DataEnd):
                    return
        except _DAMAGE:
            pass
    faults.append(_CUT_OFF)
