"""The strategies of the comparison, and how each differs from AIDE."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from efeflow.settings.aide import Policies, Sweeps

STAGES = ("aide", "no_vae", "no_dyn")  # the variants that train models of their own
BASELINES = ("mbe", "dai", "trans_seq", "ssm_gen", "retrieval", "template")
ABLATIONS = ("no_ei", "no_pi", "no_vae", "no_dyn", "no_diff")
CONTROLS = ("shuffled", "unchecked", "unchecked_shuffled")


@dataclass(frozen=True)
class Variant:
    """A forecast by the state-space model. `stages` names the trained models that it uses."""

    stages: Literal["aide", "no_vae", "no_dyn"] = "aide"
    count: int | None = None
    planning_horizon: int | None = None
    epistemic: bool = True
    greedy: bool = False

    def policies(self, configured: Policies) -> Policies:
        """The configured settings, with this variant's changes."""
        changes = {"count": self.count, "planning_horizon": self.planning_horizon}
        return configured.model_copy(update={key: x for key, x in changes.items() if x is not None})


FORECASTS = {
    "aide": Variant(),
    "ssm_gen": Variant(count=1),
    "no_ei": Variant(epistemic=False),
    "no_pi": Variant(greedy=True),
    "no_vae": Variant("no_vae"),
    "no_dyn": Variant("no_dyn"),
}
# These differ from AIDE only in how they write, so they share its forecast.
WRITERS = ("no_diff", "template", *CONTROLS)
WITHOUT_DIFFUSION = ("no_diff", "ssm_gen")
TEMPLATED = ("mbe", "dai", "template")


def sweep_variants(sweeps: Sweeps) -> dict[str, Variant]:
    """Strategies named `setting=value`."""
    return {
        f"{setting}={value}": Variant(**{setting: value}) for setting, values in sweeps for value in values
    }


def in_order(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with AIDE first, then baselines, ablations, controls, and anything else as it came."""
    rank = {name: i for i, name in enumerate(("aide", *BASELINES, *ABLATIONS, *CONTROLS))}
    return table.sort_values("strategy", key=lambda s: s.map(rank), kind="stable", ignore_index=True)
