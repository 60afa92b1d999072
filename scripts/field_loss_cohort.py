"""Write recordings of simulated observers, with and without a 6° scotoma, to try `gazed cfl` on."""

import argparse
from pathlib import Path

from gazed.field_loss.inputs.simulated import write_cohort

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="a new folder")
parser.add_argument("--participants", type=int, default=5)
parser.add_argument("--seconds", type=float, default=60, help="in each condition")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
if args.folder.exists():
    parser.error(f"{args.folder} exists already")
print(write_cohort(args.folder, args.participants, args.seconds, args.seed))
