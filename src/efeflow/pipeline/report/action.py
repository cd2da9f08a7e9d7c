"""The report's section on the action study."""

from pathlib import Path

from efeflow.pipeline.report.blocks import Section, Table, contrast_table, interval_table, picture
from efeflow.pipeline.report.captions import captions
from efeflow.pipeline.report.meta_pragmatic import HEADINGS, OWN_DESIGN, beside_paper, means_of
from efeflow.pipeline.tables import read_table
from efeflow.settings.config import Config


def sections(results: Path, config: Config) -> list[Section]:
    """Sampled scores beside the exact ones and the paper's."""
    folder, settings = results / "action", config.action
    assert settings is not None
    summary, contrasts, exact = (
        read_table(folder / f"{n}.parquet") for n in ("summary", "contrasts", "exact")
    )
    means, expected = means_of(summary), exact.set_index(["strategy", "metric"])["value"]
    scores = HEADINGS | {"inspections": "inspections"}
    section = Section(
        "Action study",
        "How does an agent that samples actions by expected free energy trade information for a preference?",
        f"{settings.seeds} seeds of {settings.trials} trials. An inspection is right with probability "
        f"{settings.reliability:g}; the blind outcome has log-preference {settings.preference:g}; the policy "
        f"precision is {settings.precision:g}.",
        f"The agent inspects on {means['sampled_efe', 'inspections']:.1%} of trials and is right on "
        f"{means['sampled_efe', 'accuracy']:.1%} (expected: {expected['sampled_efe', 'accuracy']:.1%}), "
        f"against {means['always_inspect', 'accuracy']:.1%} for always inspecting.",
        [
            Table("action_paper", f"Beside table 11.6.3. {OWN_DESIGN}", beside_paper(summary, "inspections")),
            Table("action_summary", "Means over seeds, with intervals.", interval_table(summary, scores)),
            Table("action_contrasts", "Exploratory paired differences.", contrast_table(contrasts)),
            *(picture(folder, "action", name) for name in captions("action")),
        ],
    )
    return [section]
