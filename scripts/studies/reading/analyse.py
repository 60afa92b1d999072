"""First-fixation and gaze duration on the target word, by condition, without late display changes."""

import argparse
from pathlib import Path

import polars as pl
from matplotlib.figure import Figure
from pymovements.measure.reading import compute_reading_measures

import gazed

MEASURES = ["first_fixation_ms", "gaze_duration_ms"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recordings", type=Path, help="the folder of session files")
parser.add_argument("--allow-ms", type=float, default=0, help="how late a change may be")
parser.add_argument("--out", type=Path, default=Path("results"))
args = parser.parse_args()

tables = []
for path in sorted(args.recordings.glob("*__*.mcap")):  # PARTICIPANT__DATE.mcap
    try:
        events = gazed.read(path).events()
    except gazed.GazedError as error:  # such as a session that was ended during calibration
        print(f"left out: {error}")
        continue
    if "target_id" not in events.trials.columns:
        continue  # a session of another study
    reading = events.fixations.filter(pl.col("end_ms") > pl.col("text_on_ms").cast(float))
    words = compute_reading_measures(
        reading.select("trial", "area_id", onset="start_ms", duration="duration_ms"),
        events.areas.select("trial", "area_id", "area"),
        word_index_column="area_id",
        word_column="area",
        group_columns=["trial"],
    )
    targets = events.trials.join(words, on="trial").filter(word_index=pl.col("target_id").cast(int))
    in_time = (pl.col("latest_change_ms") <= args.allow_ms) & (pl.col("hooks") == 0)
    tables.append(
        targets.select(
            "participant", "trial", "item", "condition", "word",
            change_ms=pl.col("latest_change_ms").round(1),  # after the eye landed
            in_time=in_time.fill_null(False),  # False too if it never came, or could not be timed
            fixated=pl.col("FPF") == 1,  # in the first pass
            first_fixation_ms="FFD",
            gaze_duration_ms="FPRT",
        )
    )  # fmt: skip
if not tables:
    parser.error(f"{args.recordings} holds no session of this study")

trials = pl.concat(tables)
kept = trials.filter("in_time", "fixated")
people = kept.group_by("condition", "participant").agg(pl.col(MEASURES).mean(), trials=pl.len())
people = people.sort("condition")
summary = people.group_by("condition", maintain_order=True).agg(
    pl.col(MEASURES).mean().round(1), pl.col("trials").sum(), participants=pl.len()
)
print(f"{len(trials)} trials, {trials['in_time'].sum()} changed in time, {len(kept)} of those fixated")
print(summary.write_csv())

figure = Figure(figsize=(7, 3.2), layout="constrained")
for axes, measure in zip(figure.subplots(1, 2, sharey=True), MEASURES, strict=True):
    axes.bar(summary["condition"].to_list(), summary[measure], color="lightsteelblue")
    for person in people.partition_by("participant"):
        axes.plot(person["condition"].to_list(), person[measure], "o-", color="dimgrey")
    axes.set(xlabel="preview", ylabel=measure)

args.out.mkdir(parents=True, exist_ok=True)
trials.write_csv(args.out / "trials.csv")
summary.write_csv(args.out / "summary.csv")
figure.savefig(args.out / "figure.png")
