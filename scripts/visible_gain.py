"""The error seen after each saccade in these recordings, on a modelled display, beside the usual loop's."""

import argparse
from collections import defaultdict
from dataclasses import astuple

import numpy as np

import gazed
from gazed.analysis.predictions import fresh_predictions
from gazed.analysis.timeline import Timeline
from gazed.analysis.visible import VisibleErrors, visible_errors
from gazed.geometry import Scanout
from gazed.settings import PipelineSettings

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recordings", nargs="+")
parser.add_argument("--refresh-hz", type=float, nargs="+", default=[60, 144, 240])
args = parser.parse_args()

found = defaultdict(list)
for path in args.recordings:
    recording = gazed.read(path)
    timeline = Timeline(recording)
    predictions = fresh_predictions(recording, PipelineSettings(), 20, whole=True)
    for hz in args.refresh_hz:
        if errors := visible_errors(timeline, predictions, recording.screen, Scanout.at_rate(hz)):
            found[hz].append(astuple(errors))
if not found:
    raise SystemExit("these recordings hold no saccade to score")

for hz, parts in found.items():
    pooled = VisibleErrors(*np.concatenate(parts, axis=1))
    print(f"{hz:g} Hz, {len(pooled.usual_deg)} saccades; late reading's share is {pooled.late_share:.0%}")
    for name, error_deg, gain in pooled.rows():
        print(f"  {name:20}{error_deg:6.2f} degrees{gain:6.2f} times smaller")
