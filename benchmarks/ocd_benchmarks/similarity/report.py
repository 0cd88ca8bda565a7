"""The context-similarity report: the paper's Figure 3, Table G.1 and appendices, with one more control."""

import math
from pathlib import Path

import numpy as np

from ocd_benchmarks.reports.figures import BLUE, GREY, ORANGE, RED, saved_figure
from ocd_benchmarks.reports.page import (
    MISSING,
    Block,
    Headline,
    Note,
    PageImage,
    Section,
    Table,
    run_table,
    write_report,
)
from ocd_benchmarks.similarity.findings import CHANCE, answer, caveats, nearness, signed
from ocd_benchmarks.similarity.results import Judgments, SimilarityResults
from ocd_benchmarks.similarity.run_folder import FIGURES, REPORT
from ocd_benchmarks.similarity.search import best_of
from ocd_benchmarks.similarity.settings import ARMS, BASELINE, CONTROL, INSENSITIVE, SENSITIVE
from ocd_benchmarks.statistics.bootstrap import RESAMPLES, Interval

METHOD = (
    "How well does each model predict the odd one of three stimuli, given a fourth as context? The "
    "method is that of “Context Sensitivity Improves Human-Machine Visual Alignment” (arXiv 2604.13883). "
    "Parts of its equations are reconstructed, and the hyper-parameter values are ocdgen's own."
)
ARM_COLOURS = {BASELINE: BLUE, INSENSITIVE: ORANGE, SENSITIVE: RED, CONTROL: GREY}
ARM_MEANINGS = {
    BASELINE: "The pair with the highest cosine stays; the third item is odd. Nothing is learned.",
    INSENSITIVE: "The same, after one learned affine map.",
    SENSITIVE: "The same, after that map and a low-rank projection that is computed from the context.",
    CONTROL: "The item least like the context is odd, after the affine map. A control that the paper lacks.",
}


def write_similarity_report(results: SimilarityResults, examples: list[PageImage], folder: Path) -> None:
    judgments = results.judgments
    title = "Context-sensitive similarity" + (" (simulated judgments)" if judgments.trials.simulated else "")
    sections = [
        Section("Accuracy", _accuracy(results, folder / FIGURES / "accuracy.png")),
        Section("Paired differences", _differences(results)),
        Section("What classes alone predict", [_upper_bound(judgments)]),
        Section("Similarity with and without context", examples),
        Section("Data", _data(results)),
        Section("Method", [METHOD, Table(["Arm", "How it chooses"], list(ARM_MEANINGS.items())), *_selection(results)]),
    ]
    answers = [Headline(answer(results, label)) for label in results.labels]
    write_report(folder / REPORT, title, sections, intro=[*answers, *map(Note, caveats(results))])


def _accuracy(results: SimilarityResults, path: Path) -> list[Block]:
    rows = []
    for (label, arm), found in results.accuracies.items():
        limits = None if math.isnan(found.low) else f"[{100 * found.low:.1f}, {100 * found.high:.1f}]"
        best = results.accuracies[label, SENSITIVE].estimate
        compared = arm in (BASELINE, INSENSITIVE) and found.estimate
        gain = f"{signed(best / found.estimate - 1)}%" if compared else None
        rows.append([label, arm, f"{100 * found.estimate:.1f}", limits, gain])
    _draw_accuracy(results, path)
    ties = sum(results.ties(key) for key in results.choices)
    return [
        run_table(
            ["Embeddings", "Arm", "Right (%)", "95% interval", "Gain"],
            rows,
            f"Accuracy on {len(results.judgments.splits['test']):,} test triplets. Gain is the context-sensitive "
            f"arm's over that arm, and relative. Ties count as wrong; all arms together had {ties:,}.",
        ),
        PageImage(path, "Odd-one-out accuracy on the test split, with 95% bootstrap intervals."),
    ]


def _draw_accuracy(results: SimilarityResults, path: Path) -> None:
    labels, bound = results.labels, results.judgments.upper_bound
    simulated = " (simulated judgments)" if results.judgments.trials.simulated else ""
    with saved_figure(path, size=(6, 0.8 + 1.4 * len(labels))) as figure:
        for axes, label in zip(figure.subplots(len(labels), sharex=True, squeeze=False).flat, labels, strict=True):
            found = [results.accuracies[label, arm] for arm in ARMS]
            means, lows, highs = 100 * np.array([(i.estimate, i.low, i.high) for i in found]).T
            errors = np.abs([means - lows, highs - means]) if np.isfinite(lows).all() else None
            axes.barh(ARMS, means, 0.7, xerr=errors, color=[ARM_COLOURS[arm] for arm in ARMS])
            axes.secondary_yaxis("right").set_ticks(range(len(ARMS)), [f"{mean:.1f}" for mean in means])
            lines = [axes.axvline(100 * CHANCE, color="black", linestyle=":", linewidth=1, label="chance")]
            if bound:
                name = "the best rule on classes alone"
                lines.append(axes.axvline(100 * bound.accuracy, color="black", linestyle="--", linewidth=1, label=name))
            axes.set(xlim=(0, 100), ylim=(len(ARMS) - 0.4, -0.6))
            axes.set_title(label + simulated, loc="left")
        axes.set_xlabel("Test triplets right (%)")
        figure.legend(handles=lines, loc="outside lower center", ncols=2)


def _differences(results: SimilarityResults) -> list[Block]:
    within, between = [], []
    for ((label, arm), (other_label, other_arm)), interval in results.differences.items():
        if label == other_label:
            within.append([label, f"{arm} − {other_arm}", *_interval_cells(interval)])
        elif arm == SENSITIVE:
            between.append([f"{label} − {other_label}", *_interval_cells(interval)])
    columns = ["Points", "95% interval", "Excludes zero"]
    clusters = len(np.unique(results.judgments.test_clusters))
    method = (
        f"Paired percentile bootstrap with {RESAMPLES:,} resamples of the {clusters:,} test displays, "
        "since the triplets of one trial, and repeats of one display, are correlated. The intervals are not "
        "corrected for multiple comparisons."
    )
    blocks: list[Block] = [
        "The two references were chosen for being like the query, so nearness to the query may give the answer "
        "away. The context network adds to that only if it also beats context-distance.",
        *(nearness(results, label) for label in results.labels),
        run_table(["Embeddings", "Arms", *columns], within, method),
    ]
    blocks += [
        "The context-sensitive model can also gain from its low-rank projection alone, whatever the context. "
        "What it loses when the test contexts are shuffled shows whether it uses them.",
        run_table(
            ["Embeddings", "True − shuffled contexts", *columns[1:]],
            [[label, *_interval_cells(results.context_effect(label))] for label in results.labels],
        ),
    ]
    if between:
        blocks.append(Table(["Embeddings", *columns], between, "The context-sensitive arm, between embeddings."))
    return blocks


def _interval_cells(interval: Interval) -> list[str]:
    if math.isnan(interval.low):
        return [signed(interval.estimate), MISSING, MISSING]
    limits = f"[{signed(interval.low)}, {signed(interval.high)}]"
    return [signed(interval.estimate), limits, "yes" if interval.excludes_zero else "no"]


def _upper_bound(judgments: Judgments) -> str:
    bound = judgments.upper_bound
    if judgments.trials.classes is None:
        return "Skipped, as there are no class labels."
    if bound is None:
        return "It cannot be estimated: no triplet and context occur twice with the same classes."
    return (
        f"The best rule that sees only classes gets {bound.accuracy:.1%}. The paper calls this the upper bound, but it "
        "does not bound these arms, which tell apart the stimuli of one class. Triplets of all splits are grouped "
        "by the classes of their items and context; this is the mean share of the commonest answer in the "
        f"{bound.groups:,} groups with several answers ({bound.responses / bound.groups:.1f} on average). "
        "Small groups bias it upwards."
    )


def _data(results: SimilarityResults) -> list[Block]:
    judgments = results.judgments
    trials = judgments.trials
    rows = []
    for name, part in judgments.splits.items():
        members = np.unique(part.trial)
        people = len({trials.participants[trial] for trial in members})
        rows.append([name, f"{people:,}", f"{len(members):,}", f"{len(part):,}"])
    unit = "Displays" if results.settings.split_by == "display" else "Each participant's trials"
    filtered = "" if trials.classes is None else f" {judgments.same_class:,} same-class triplets were dropped."
    return [
        f"{len(trials):,} trials show {len(trials.names):,} stimuli, after dropping "
        f"{trials.catch_trials:,} catch trials and {trials.other_tasks:,} trials of other tasks.{filtered}",
        Table(
            ["Split", "Participants", "Trials", "Triplets"],
            rows,
            f"{unit} were split whole, 80/10/10, with seed {results.settings.seed}.",
        ),
    ]


def _selection(results: SimilarityResults) -> list[Block]:
    settings, rows = results.settings, []
    for (label, arm), outcomes in results.searches.items():
        best = best_of(outcomes)
        chosen = best.candidate
        values = (chosen.rank, chosen.temperature, chosen.transform_penalty, chosen.context_penalty)
        cells = [None if value is None else f"{value:g}" for value in (*values, chosen.learning_rate)]
        rows.append([label, arm, len(outcomes), *cells, best.epoch, best.accuracy])
    columns = [
        "Embeddings",
        "Arm",
        "Candidates",
        "Rank",
        "τ",
        "λ₁",
        "λ₂",
        "Learning rate",
        "Epoch",
        "Validation",
    ]
    batch_size = settings.batch_size_for(len(results.judgments.splits["train"]))
    caption = (
        f"The candidate and epoch with the best validation accuracy, of up to {settings.epochs} epochs in "
        f"batches of about {batch_size:,} triplets. Only these were tested. τ is the temperature, λ₁ the "
        "transform penalty and λ₂ the context penalty. search.csv lists every candidate."
    )
    return [run_table(columns, rows, caption)]
