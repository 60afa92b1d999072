"""Reading gazed's own session files."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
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
from gazed.messages import Message
from gazed.settings import PipelineSettings

LARGEST_CHUNK_BYTES = 256 * 2**20  # a real one holds half a second, about 100 kB
RAW_COLUMNS = (SAMPLE_COLUMNS.names or ())[:8]

_DAMAGE = (McapError, ZstdError, struct.error, ValueError, MemoryError)
_Kind = TypeVar("_Kind", bound=Message)


class _Status(msgspec.Struct):
    rate_hz: float
    screen: Screen


class _Marker(msgspec.Struct):
    stamped_ms: float
    text: str


@dataclass(frozen=True)
class Session:
    path: Path
    header: Header
    columns: dict[str, NDArray[Any]]  # a value for each sample, by the names in SAMPLE_COLUMNS
    faults: list[str]  # what is missing from the file, in words
    _batches: dict[str, list[bytes]]

    def messages(self, kind: type[_Kind]) -> list[_Kind]:
        """Every stored message of a class other than `Sample`, in the order of publishing."""
        return self._decode(kind.kind, kind)

    def recording(self, screen: Screen | None = None) -> Recording:
        """The pipeline's input as it was. `screen` changes no degrees; it only stands for the stored one."""
        statuses = self._decode("status", _Status)
        if not statuses or not len(self.columns["flags"]):
            raise GazedError(f"{self.path} holds no samples: the tracker never recorded while it was open")
        eyes = {
            side[0].upper(): Eye(*(self.columns[f"{side}_{name}"] for name in ("x_deg", "y_deg", "pupil")))
            for side in ("left", "right")
        }
        tracked = {
            side: eye
            for side, eye in eyes.items()
            if not all(np.isnan(column).all() for column in (eye.x_deg, eye.y_deg, eye.pupil))
        }
        return Recording(
            self.path,
            self.columns["raw_t_ms"],
            tracked or {"L": eyes["L"]},
            self.columns["flags"],
            statuses[-1].rate_hz,
            screen or statuses[-1].screen,
            [(marker.stamped_ms, marker.text) for marker in self._decode("marker", _Marker)],
        )

    def _decode(self, topic: str, kind: Any) -> list[Any]:
        decoder = msgspec.msgpack.Decoder(list[kind])
        try:
            return [message for batch in self._batches.get(topic, ()) for message in decoder.decode(batch)]
        except msgspec.DecodeError as error:
            raise GazedError(f"{self.path}: a {topic} message is malformed: {error}") from error


def is_session(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def read_session(path: str | Path, columns: Iterable[str] = SAMPLE_COLUMNS.names or ()) -> Session:
    """Everything that can be read of the file. Naming only the `columns` needed saves memory."""
    path = Path(path)
    faults: list[str] = []
    payloads = _payloads(path, faults)
    header = _take_header(path, payloads)
    buffers = {name: bytearray() for name in columns}
    batches = defaultdict(list)
    for topic, payload in payloads:
        if topic == SAMPLE_TOPIC:
            batch = _sample_batch(path, payload)
            for name, buffer in buffers.items():
                buffer += batch[name]
        else:
            batches[topic].append(payload)
    if GAP_TOPIC in batches:
        faults.append("has gaps where the recorder could not keep up or save, so a replay may differ from it")
    arrays = {name: np.frombuffer(buffer, SAMPLE_COLUMNS[name]) for name, buffer in buffers.items()}
    return Session(path, header, arrays, list(dict.fromkeys(faults)), batches)


def read_session_recording(path: Path, screen: Screen | None = None) -> Recording:
    session = read_session(path, RAW_COLUMNS)
    for fault in session.faults:
        warn(f"{path} {fault}")
    return session.recording(screen)


def read_header(path: Path) -> Header:
    return _take_header(path, _payloads(path, []))


def pipeline_settings_for(path: Path, chosen: PipelineSettings | None = None) -> PipelineSettings:
    """What to replay `path` with: the settings that the user chose, else those stored in it, if any."""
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
    """A warning if `path` is a session that was recorded with another model."""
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
    if len({len(batch.get(name, b"")) / SAMPLE_COLUMNS[name].itemsize for name in names}) > 1 or not batch:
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
    faults.append("is still being written, or was cut off or damaged; it is read as far as it is sound")
