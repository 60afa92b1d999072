"""How often a boundary's change would be seen late in these recordings of reading, beside the usual loop."""

import argparse
from collections import defaultdict

import numpy as np

import gazed
from gazed.analysis.predictions import fresh_predictions
from gazed.analysis.timeline import Timeline
from gazed.analysis.visible_changes import LATE_MS, BoundaryChanges, boundary_changes
from gazed.geometry import Scanout
from gazed.settings import PipelineSettings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recordings", nargs="+")
parser.add_argument("--refresh-hz", type=float, nargs="+", default=[60, 144])
parser.add_argument("--confidence", type=float, nargs="+", default=[0.95, 0.8, 0.7])
args = parser.parse_args()

loops = {"the usual loop": {"late_read": False}, "Boundary": {}}
loops |= {f"Boundary(confidence={level:g})": {"confidence": level} for level in args.confidence}
found = defaultdict(list)
for path in args.recordings:
    recording = gazed.read(path)
    timeline, predictions = (
        Timeline(recording),
        fresh_predictions(recording, PipelineSettings(), 20, whole=True),
    )
    for hz in args.refresh_hz:
        for name, options in loops.items():
            found[hz, name].append(boundary_changes(timeline, predictions, Scanout.at_rate(hz), **options))

print(f"{'':36}{'changes':>8}{f'seen over {LATE_MS:g} ms late':>22}{'a saccade early':>18}")
for (hz, name), parts in found.items():
    changes = BoundaryChanges(
        np.concatenate([part.seen_ms for part in parts]), sum(part.early for part in parts)
    )
    print(
        f"{hz:4g} Hz  {name:27}{len(changes.seen_ms):8}{changes.late_share:22.1%}{changes.early_share:18.1%}"
    )
