"""The Gazed component for PsychoPy Builder."""

from pathlib import Path
from typing import Any

from psychopy.experiment import Param, getInitVals
from psychopy.experiment.components import BaseVisualComponent

from gazed.settings import DEFAULT_PORT
from gazed.stimuli.builder_settings import PARTICIPANT_CODE, choice, uses_iohub_tracker

_FIELDS = ["left", "right", "upper", "lower", "upper-left", "upper-right", "lower-left", "lower-right"]
_PAINT = ("color", "colorSpace", "opacity")
# Each kind's class, and the settings that it takes.
_KINDS = {
    "scotoma": ("Scotoma", ("pos", "size", "edge", "shape", "mask", *_PAINT)),
    "moving window": ("MovingWindow", ("pos", "size", "edge", "shape", "mask", *_PAINT)),
    "hemianopia": ("Hemianopia", ("pos", "side", "sparing", "edge", *_PAINT)),
    "foveated blur": ("FoveatedBlur", ("pos", "size", "slope")),
    "gaze alone": ("GazeAlone", ()),
}
# Name, type, label, tab and hint.
_TYPED_SETTINGS = (
    ("edge", "num", "Soft edge", "Layout", "Width of the fade outside the size"),
    ("sparing", "num", "Macular sparing", "Layout", "Diameter of the centre left visible"),
    ("mask", "file", "Mask image", "Layout", "White on black; replaces shape and edge"),
    ("slope", "num", "Blur slope", "Appearance", "Blur per unit of distance"),
    ("port", "int", "Daemon port", "Hardware", "Of `gazed serve`, unless Experiment Settings give it"),
    ("participant", "code", "Participant", "Hardware", "Names the files; blank if your code does that"),
    ("calibrate", "bool", "Calibrate", "Hardware", "At the start, unless there is a Calibration routine"),
    ("driftCheck", "bool", "Drift check", "Hardware", "Before each run of this routine"),
    ("driftPos", "list", "Drift target [x,y]", "Hardware", "In this component's units"),
    ("record", "bool", "Record as a trial", "Hardware", "Off only if something else records"),
    ("lateRead", "bool", "Read gaze late", "Hardware", "Wait until just before the refresh to read gaze"),
)
_CHANGEABLE = ("edge", "slope")


class GazedComponent(BaseVisualComponent):
    """A mask or blur that follows predicted gaze; or gaze alone, for other components to use."""

    categories = ["Eyetracking"]  # noqa: RUF012 (Builder wants lists)
    targets = ["PsychoPy"]  # noqa: RUF012
    plugin = "gazed"
    iconFile = Path(__file__).with_name("builder.png")
    iconSVG = Path(__file__).with_name("builder.svg")
    tooltip = "Gazed: a scotoma, moving window, hemianopia or blur that follows predicted gaze, or gaze alone"

    def __init__(
        self,
        exp: Any,
        parentName: str,
        name: str = "gazeMask",
        kind: str = "scotoma",
        size: Any = 6,
        pos: Any = (0, 0),
        units: str = "deg",
        shape: str = "ellipse",
        edge: Any = 0,
        mask: str = "",
        side: str = "left",
        sparing: Any = 0,
        slope: Any = 0.03,
        color: Any = "",
        port: int = DEFAULT_PORT,
        participant: str = PARTICIPANT_CODE,
        calibrate: bool = True,
        driftCheck: bool = False,
        driftPos: Any = (0, 0),
        record: bool = True,
        lateRead: bool = True,
        startType: str = "time (s)",
        startVal: Any = 0.0,
        stopType: str = "duration (s)",
        stopVal: Any = "",
    ) -> None:
        """Each setting is a value, or code as it would be typed into Builder's dialog.

        Args:
            exp: The experiment.
            parentName: The routine's name.
            name: The component's.
            kind: "scotoma", "moving window", "hemianopia", "foveated blur" or "gaze alone".
            size: The diameter, or width and height, of the region around gaze.
            pos: From gaze to that region's centre.
            units: Of all sizes and positions.
            shape: "ellipse" or "rectangle".
            edge: The width of the fade outside the size.
            mask: An image, white on black, in place of shape and edge.
            side: The field that a hemianopia hides.
            sparing: The diameter of the centre that it leaves visible.
            slope: Blur per unit of distance.
            color: Of the mask; blank for the window's own.
            port: The daemon's.
            participant: Code that gives the participant's name; blank to leave that to other code.
            calibrate: Once, as the experiment starts.
            driftCheck: Before each run of the routine.
            driftPos: Where its target is.
            record: Each run of the routine as a trial.
            lateRead: Wait until just before the refresh to read gaze.
            startType: What `startVal` is.
            startVal: When the component starts.
            stopType: What `stopVal` is.
            stopVal: When it stops; blank for never.
        """
        given = locals().copy()
        super().__init__(exp, parentName, name=name)
        self.type = "Gazed"
        exp.requireImport("builder_runtime", importFrom="gazed.stimuli", importAs="gazed_runtime")
        for unused in ("fillColor", "borderColor", "contrast", "ori"):
            del self.params[unused]
        self.params["color"].hint = "Leave blank for the window's own colour"
        self.params["size"].hint = "The diameter, or width and height, of the region around gaze"
        self.params["pos"].label, self.params["pos"].hint = "Offset [x,y]", "From gaze to the centre"

        self.params["kind"] = choice("Kind", "Basic", list(_KINDS), "What follows gaze")
        self.params["side"] = choice("Blind field", "Basic", _FIELDS, "The part of the visual field to hide")
        self.params["shape"] = choice(
            "Shape", "Layout", ["ellipse", "rectangle"], "Of the region around gaze"
        )
        for setting, value_type, label, tab, hint in _TYPED_SETTINGS:
            self.params[setting] = Param(
                given[setting],
                valType=value_type,
                inputType=value_type if value_type in ("bool", "file") else "single",
                updates="constant",
                allowedUpdates=["constant", "set every repeat", "set every frame"] * (setting in _CHANGEABLE),
                categ=tab,
                label=label,
                hint=hint,
            )
        for setting in given.keys() & self.params.keys() - {"name"}:
            self.params[setting].val = given[setting]

        for setting in sorted({setting for _, taken in _KINDS.values() for setting in taken}):
            kinds = [each for each, (_, taken) in _KINDS.items() if setting in taken]
            self._show_only_if(setting, "kind", f"in {kinds}")
        self._show_only_if("driftPos", "driftCheck", "== True")

    def writeInitCode(self, buff: Any) -> None:
        """Connect, calibrate, and make the stimulus.

        Args:
            buff: The script so far.
        """
        # A setting that changes later may name a variable which does not exist yet.
        changing = {
            name for name in self._settings() if self.params[name].updates not in ("constant", None, "None")
        }
        values = getInitVals({name: param for name, param in self.params.items() if name not in changing})
        arguments = [
            f"{name}={values[name]}" for name in ("units", *self._settings()) if name not in changing
        ]
        if "size" in changing:
            arguments.append("size=1")
        has_tracker = uses_iohub_tracker(self.exp)
        types = {each.getType() for each in self._routines_and_components()}
        calibrates = bool(self.params["calibrate"]) and not (has_tracker and any("Calib" in t for t in types))
        participant = None if has_tracker else str(self.params["participant"].val or "").strip().lstrip("$")
        buff.writeIndentedLines(
            f"{self.name} = gazed_runtime.connection(\n"
            f"    {self._port()}, win, participant={participant or None}, calibrate={calibrates},\n"
            f"    tracker={'eyetracker' if has_tracker else None}, "
            f"has_regions={'RegionOfInterestComponent' in types},\n"
            ").make(\n"
            f"    {_KINDS[self.params['kind'].val][0]!r}, {self.name!r}, {self.getPosInRoutine()}, "
            f"late_read={bool(self.params['lateRead'])},\n"
            f"    settings=dict({', '.join(arguments)}),\n"
            ")\n"
        )

    def writeParamUpdates(
        self, buff: Any, updateType: str, paramNames: Any = None, target: str = "PsychoPy"
    ) -> None:
        """Set those settings of the chosen kind that change.

        Args:
            buff: The script so far.
            updateType: "set every repeat" or "set every frame".
            paramNames: Ignored, since the kind decides.
            target: The language.
        """
        if self._settings():  # to Builder, none means all
            super().writeParamUpdates(buff, updateType, list(self._settings()), target)

    def writeRoutineStartCode(self, buff: Any) -> None:
        """Check drift and start the trial. The routine's first Gazed component does so for all of them.

        Args:
            buff: The script so far.
        """
        super().writeRoutineStartCode(buff)
        siblings = [each for each in self.exp.routines[self.parentName] if isinstance(each, GazedComponent)]
        if self.name != siblings[0].name:
            return
        if checker := next((each for each in siblings if each.params["driftCheck"]), None):
            buff.writeIndentedLines(
                f"gazed_runtime.check_drift({checker.name}, {checker.params['driftPos']})\n"
                "defaultKeyboard.clearEvents()  # the operator's keys\n"
                "routineTimer.reset()  # the check is no part of the routine's time\n"
            )
        if recorder := next((each for each in siblings if each.params["record"]), None):
            buff.writeIndentedLines(f"gazed_runtime.start_routine({recorder.name}, {self.parentName!r})\n")

    def writeRoutineEndCode(self, buff: Any) -> None:
        """End the trial.

        Args:
            buff: The script so far.
        """
        super().writeRoutineEndCode(buff)
        if self.params["record"]:
            buff.writeIndentedLines(f"gazed_runtime.end_routine({self.name})\n")

    def _settings(self) -> tuple[str, ...]:
        return _KINDS[self.params["kind"].val][1]

    def _port(self) -> Param:
        settings = self.exp.settings.params if uses_iohub_tracker(self.exp) else {}
        return settings.get("gazedPort", self.params["port"])

    def _routines_and_components(self) -> list[Any]:
        routines = [entry for entry in self.exp.flow if hasattr(entry, "writeMainCode")]
        return routines + [each for routine in routines if isinstance(routine, list) for each in routine]

    def _show_only_if(self, setting: str, other: str, condition: str) -> None:
        self.depends.append(
            {"dependsOn": other, "condition": condition, "param": setting, "true": "show", "false": "hide"}
        )
