"""Fixation stability (BCEA) and the preferred retinal locus, by block."""

import argparse
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from pymovements.measure.samples import bcea

import gazed

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recordings", type=Path, help="the folder of session files")
parser.add_argument("--out", type=Path, default=Path("results"))
args = parser.parse_args()

tables = []
for path in sorted(args.recordings.glob("*__*.mcap")):  # PARTICIPANT__DATE.mcap
    try:
        recording = gazed.read(path)
    except gazed.GazedError as error:  # such as a session that was ended during calibration
        print(f"left out: {error}")
        continue
    fixations = recording.events().fixations.drop_nulls("target_x_deg")  # those after the T was found
    if fixations.is_empty() or "block" not in fixations.columns:
        continue
    samples = recording.to_pymovements().samples.select(pl.col("time").cast(float), "position")
    samples = samples.join_asof(fixations, left_on="time", right_on="start_ms")
    tables.append(
        samples.filter(pl.col("time") < pl.col("end_ms")).select(
            "participant",
            "trial",
            pl.col("block").cast(int),
            # The target's place in the visual field. In pymovements y points down, and in gazed up.
            x_deg=pl.col("target_x_deg") - pl.col("position").list.get(0),
            y_deg=pl.col("target_y_deg") + pl.col("position").list.get(1),
        )
    )
if not tables:
    parser.error(f"{args.recordings} holds no session in which a target was found")

places = pl.concat(tables).with_columns(position=pl.concat_list("x_deg", "y_deg"))
blocks = places.group_by("participant", "block").agg(
    trials=pl.col("trial").n_unique(),
    bcea_deg2=bcea("position").round(3),
    locus_x_deg=pl.col("x_deg").mean().round(2),
    locus_y_deg=pl.col("y_deg").mean().round(2),
)
blocks = blocks.sort("participant", "block")
print(blocks.write_csv())

figure = Figure(figsize=(8, 3.6), layout="constrained")
locus, stability = figure.subplots(1, 2)
for person in blocks.partition_by("participant"):
    locus.plot(person["locus_x_deg"], person["locus_y_deg"], "o-")
    stability.plot(person["block"], person["bcea_deg2"], "o-", label=person["participant"][0])
for block, x_deg, y_deg in blocks.select("block", "locus_x_deg", "locus_y_deg").rows():
    locus.annotate(str(block), (x_deg, y_deg), (4, 4), textcoords="offset points")
locus.plot(0, 0, "k+", markersize=12)
locus.set(title="Preferred locus, by block", xlabel="right of the fovea (°)", ylabel="above the fovea (°)")
locus.axis("equal")
stability.set(title="Fixation stability", xlabel="block", ylabel="68% BCEA (deg²)", ylim=0)
stability.set_xticks(blocks["block"].unique())
stability.legend()

args.out.mkdir(parents=True, exist_ok=True)
blocks.write_csv(args.out / "blocks.csv")
figure.savefig(args.out / "figure.png")
