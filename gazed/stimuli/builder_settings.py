"""gazed's part of Builder's Experiment Settings. PsychoPy registers the backend class when it is defined.

A PsychoPy that has no such backends still lists the ioHub device, but offers none of its settings.
"""

from contextlib import suppress
from typing import Any

from psychopy.experiment.components.eyetracker_record import EyetrackerRecordComponent
from psychopy.experiment.params import Param

from gazed.settings import DEFAULT_PORT

TRACKER_KEY = "eyetracker.gazed.EyeTracker"
PARTICIPANT_CODE = "expInfo.get('participant', '')"
_TAB = "Eyetracking"


def uses_iohub_tracker(experiment: Any) -> bool:
    """Whether an experiment's eye tracker is gazed.

    Args:
        experiment: Builder's experiment. Older ones hold the tracker's label, and newer ones its key.
    """
    return experiment.settings.params["eyetracker"].val in (TRACKER_KEY, "gazed")


def choice(label: str, tab: str, choices: list[str], hint: str) -> Param:
    """A drop-down list for one of Builder's dialogs.

    Args:
        label: Shown beside it.
        tab: The dialog's tab.
        choices: The first is the default.
        hint: Shown when the pointer rests on it.
    """
    return Param(
        choices[0], valType="str", inputType="choice", allowedVals=choices, categ=tab, label=label, hint=hint
    )


def _write_stop_test(component: Any, buff: Any, *arguments: Any, **keywords: Any) -> int:
    """Mend Eyetracker Record, for experiments that use gazed.

    With its stop left blank, as in PsychoPy's visual-search demo, Builder writes no test before the line
    that stops recording. That line then runs on every frame, and there is never any gaze.
    """
    indented = _write_plain_stop_test(component, buff, *arguments, **keywords)
    if indented or not uses_iohub_tracker(component.exp):
        return indented
    buff.writeIndentedLines("if False:  # it has no stop time\n    pass\n")
    buff.setIndentLevel(1, relative=True)
    return 1


_write_plain_stop_test = EyetrackerRecordComponent.writeStopTestCode
EyetrackerRecordComponent.writeStopTestCode = _write_stop_test

with suppress(ImportError):
    from psychopy.experiment.components.settings.eyetracking import EyetrackerBackend

    class GazedBackend(EyetrackerBackend):
        """The entry "gazed" in the list of eye trackers."""

        label = "gazed"
        key = TRACKER_KEY
        # Both depend on the daemon's source, which is not known until the experiment runs.
        needsFullscreen = needsCalibration = False

        @classmethod
        def getParams(cls) -> tuple[dict[str, Param], list[str]]:
            """The settings that appear when gazed is chosen, and their order."""
            params = {
                "gazedPort": Param(
                    DEFAULT_PORT, "int", "single", categ=_TAB, label="Daemon port", hint="Of `gazed serve`"
                ),
                "gazedPosition": choice(
                    "Gaze position",
                    _TAB,
                    ["predicted", "measured"],
                    "For getPos() and regions of interest. Stored samples are always measured",
                ),
                "gazedEyes": choice(
                    "Samples", _TAB, ["merged", "both"], "One gaze point, or one for each eye"
                ),
            }
            return params, list(params)

        @classmethod
        def writeDeviceCode(cls, inits: dict[str, Param], buff: Any) -> None:
            """Write the device's entry in `ioConfig`.

            Args:
                inits: The experiment's settings.
                buff: The script so far.
            """
            buff.writeIndentedLines(
                "from gazed import connect as connect_to_gazed\n"
                f"connect_to_gazed({inits['gazedPort']}).close()  # says so at once if no daemon runs\n"
                f"ioConfig[{TRACKER_KEY!r}] = {{\n"
                "    'name': 'tracker',\n"
                f"    'port': {inits['gazedPort']},\n"
                f"    'position': {inits['gazedPosition']},\n"
                f"    'eyes': {inits['gazedEyes']},\n"
                f"    'participant': str({PARTICIPANT_CODE}),\n"
                "}\n"
            )
