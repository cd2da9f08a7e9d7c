"""Check the free-energy identities on random models, and decompose expected free energy."""

from pathlib import Path

import numpy as np
import pandas as pd

from efeflow.inference.information import efe_terms
from efeflow.pipeline.model_store import load_models, store_models
from efeflow.pipeline.tables import write_table
from efeflow.settings.sensor import IdentitySettings
from efeflow.studies.identities import control_model, efe_residuals, random_cases, vfe_residuals

TOLERANCE = 1e-10
CONTROL_RELIABILITY = 0.8


def run(models: Path, residuals: Path, decomposition: Path, settings: IdentitySettings) -> None:
    """Every model goes through GNN first. A residual above the tolerance fails the job."""
    cases = {f"random {k}": case for k, case in enumerate(random_cases(settings.models, settings.seed))}
    curve = {f"reliability {r:.6g}": r for r in np.linspace(0.5, 1, settings.curve_points)}
    controls = {name: control_model(r) for name, r in (curve | {"control": CONTROL_RELIABILITY}).items()}
    digests = store_models({name: case.model for name, case in cases.items()} | controls, models)
    stored = load_models(models)

    rows = []
    for name, drawn in cases.items():
        case = drawn._replace(model=stored[name])
        for identity, values in {
            "efe": efe_residuals(case, settings.horizon),
            "vfe": vfe_residuals(case),
        }.items():
            rows += [(identity, digests[name], k, value) for k, value in enumerate(values)]
    table = pd.DataFrame(rows, columns=["identity", "model", "case", "residual"])
    if not (table["residual"].abs() < TOLERANCE).all():
        raise ArithmeticError(f"a free-energy identity is off by {table['residual'].abs().max(skipna=False)}")
    write_table(table, residuals)

    terms = {name: efe_terms(stored[name].A, stored[name].D, stored[name].C) for name in curve}
    points = [
        {"reliability": curve[n], **t._asdict(), "efe": t.total, "model": digests[n]}
        for n, t in terms.items()
    ]
    write_table(pd.DataFrame(points), decomposition)
