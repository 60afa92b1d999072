"""The gazed component for PsychoPy Builder."""

from pathlib import Path
from typing import Any

from psychopy.experiment import Param, getInitVals
from psychopy.experiment.components import BaseVisualComponent

from gazed.settings import DEFAULT_PORT

_FIELDS = ("left", "right", "upper", "lower", "upper-left", "upper-right", "lower-left", "lower-right")
_PAINT = ("color", "colorSpace", "opacity")
# Each kind's class, and the settings that it takes.
_KINDS = {
    "scotoma": ("Scotoma", ("size", "edge", "shape", "mask", *_PAINT)),
    "moving window": ("MovingWindow", ("size", "edge", "shape", "mask", *_PAINT)),
    "hemianopia": ("Hemianopia", ("side", "sparing", "edge", *_PAINT)),
    "foveated blur": ("FoveatedBlur", ("size", "slope")),
}
_CHANGEABLE = ["constant", "set every repeat", "set every frame"]


class GazedComponent(BaseVisualComponent):
    categories = ["Eyetracking"]  # noqa: RUF012 (Builder wants lists)
    targets = ["PsychoPy"]  # noqa: RUF012
    plugin = "gazed"
    iconFile = Path(__file__).with_name("builder.png")
    iconSVG = Path(__file__).with_name("builder.svg")
    tooltip = "Gazed: a scotoma, moving window, hemianopia or blur that follows predicted gaze"

    def __init__(self, exp: Any, parentName: str, name: str = "gazeMask", **settings: Any) -> None:
        super().__init__(exp, parentName, name=name, units="deg", color="", size=6, startVal=0.0, stopVal="")
        self.type = "Gazed"
        exp.requireImport("builder_runtime", importFrom="gazed.stimuli", importAs="gazed_runtime")
        for unused in ("fillColor", "borderColor", "contrast", "ori"):
            del self.params[unused]
        self.params["color"].hint = "Leave blank for the window's own colour"
        self.params["size"].hint = "The diameter, or width and height, of the region around gaze"
        self.params["pos"].label, self.params["pos"].hint = "Offset [x,y]", "From gaze to the centre"

        self._choice("kind", "Kind", "Basic", list(_KINDS), "What follows gaze")
        self._choice("side", "Blind field", "Basic", list(_FIELDS), "The part of the visual field to hide")
        self._choice("shape", "Shape", "Layout", ["ellipse", "rectangle"], "Of the region around gaze")
        self._add("edge", 0, "num", "Soft edge", "Layout", "Width of the fade outside the size", _CHANGEABLE)
        self._add("sparing", 0, "num", "Macular sparing", "Layout", "Diameter of the centre left visible")
        self._add("mask", "", "file", "Mask image", "Layout", "White on black; replaces shape and edge")
        self._add("slope", 0.03, "num", "Blur slope", "Appearance", "Blur per unit of distance", _CHANGEABLE)
        self._add("port", DEFAULT_PORT, "int", "Daemon port", "Hardware", "The port of `gazed serve`")
        self._add("calibrate", True, "bool", "Calibrate", "Hardware", "Once, as the experiment starts")
        self._add("record", True, "bool", "Record as a trial", "Hardware", "Off only if your code records")
        for setting in sorted({setting for _, taken in _KINDS.values() for setting in taken}):
            kinds = [kind for kind, (_, taken) in _KINDS.items() if setting in taken]
            self.depends.append(
                {
                    "dependsOn": "kind",
                    "condition": f"in {kinds}",
                    "param": setting,
                    "true": "show",
                    "false": "hide",
                }
            )
        for setting, value in settings.items():
            self.params[setting].val = value

    def _add(
        self,
        name: str,
        value: Any,
        kind: str,
        label: str,
        tab: str,
        hint: str,
        updates: list[str] | None = None,
    ) -> None:
        self.params[name] = Param(
            value,
            valType=kind,
            inputType=kind if kind in ("bool", "file") else "single",
            updates="constant",
            allowedUpdates=updates or [],
            categ=tab,
            label=label,
            hint=hint,
        )

    def _choice(self, name: str, label: str, tab: str, choices: list[str], hint: str) -> None:
        self.params[name] = Param(
            choices[0],
            valType="str",
            inputType="choice",
            allowedVals=choices,
            categ=tab,
            label=label,
            hint=hint,
        )

    def _settings(self) -> tuple[str, ...]:
        return "pos", *_KINDS[self.params["kind"].val][1]

    def writeInitCode(self, buff: Any) -> None:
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
        buff.writeIndentedLines(
            f"{self.name} = gazed_runtime.make(\n"
            f"    {_KINDS[self.params['kind'].val][0]!r}, win, port={values['port']}, "
            f"calibrate={values['calibrate']},\n"
            f"    name={self.name!r}, place_in_routine={self.getPosInRoutine()},\n"
            f"    {', '.join(arguments)},\n"
            ")\n"
        )

    def writeParamUpdates(
        self, buff: Any, updateType: str, paramNames: Any = None, target: str = "PsychoPy"
    ) -> None:
        super().writeParamUpdates(buff, updateType, list(self._settings()), target)

    def writeRoutineStartCode(self, buff: Any) -> None:
        super().writeRoutineStartCode(buff)
        if self.params["record"]:
            buff.writeIndentedLines(f"gazed_runtime.start_routine({self.name}, {self.parentName!r})\n")

    def writeRoutineEndCode(self, buff: Any) -> None:
        super().writeRoutineEndCode(buff)
        if self.params["record"]:
            buff.writeIndentedLines(f"gazed_runtime.end_routine({self.name})\n")
