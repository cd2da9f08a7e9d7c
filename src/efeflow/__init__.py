"""Active-inference studies, from a model file or a data table to a reproducible report.

Names are imported on first use, so ``import efeflow`` loads no numerical library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from efeflow.errors import InputError as InputError
    from efeflow.hybrid.live import HybridAgent as HybridAgent
    from efeflow.inference.beliefs import update_beliefs as update_beliefs
    from efeflow.inference.beliefs import update_beliefs_virtual as update_beliefs_virtual
    from efeflow.inference.beliefs import variational_free_energy as variational_free_energy
    from efeflow.inference.diagnostics import check_integrity as check_integrity
    from efeflow.inference.diagnostics import detect_anomaly as detect_anomaly
    from efeflow.inference.planning import efe_decomposition as efe_decomposition
    from efeflow.inference.planning import expected_free_energy as expected_free_energy
    from efeflow.inference.planning import list_policies as list_policies
    from efeflow.inference.planning import policy_posterior as policy_posterior
    from efeflow.inference.smoothing import predict_beliefs as predict_beliefs
    from efeflow.inference.smoothing import smooth_beliefs as smooth_beliefs
    from efeflow.model.categorical import Model as Model
    from efeflow.model.files import read_model as read_model
    from efeflow.model.files import write_model as write_model
    from efeflow.pipeline.assess import assess as assess
    from efeflow.settings.agent import AgentSettings as AgentSettings
    from efeflow.simulation.agent import Agent as Agent
    from efeflow.simulation.loop import simulate as simulate
    from efeflow.studies.sources.api import aggregate_reports as aggregate_reports
    from efeflow.studies.sources.api import compare_strategies as compare_strategies
    from efeflow.studies.sources.api import label_items as label_items

__version__ = "0.1.0"

_HOMES = {
    "InputError": "efeflow.errors",
    "HybridAgent": "efeflow.hybrid.live",
    "Model": "efeflow.model.categorical",
    "update_beliefs": "efeflow.inference.beliefs",
    "update_beliefs_virtual": "efeflow.inference.beliefs",
    "variational_free_energy": "efeflow.inference.beliefs",
    "expected_free_energy": "efeflow.inference.planning",
    "policy_posterior": "efeflow.inference.planning",
    "Agent": "efeflow.simulation.agent",
    "AgentSettings": "efeflow.settings.agent",
    "simulate": "efeflow.simulation.loop",
    "efe_decomposition": "efeflow.inference.planning",
    "list_policies": "efeflow.inference.planning",
    "predict_beliefs": "efeflow.inference.smoothing",
    "smooth_beliefs": "efeflow.inference.smoothing",
    "detect_anomaly": "efeflow.inference.diagnostics",
    "check_integrity": "efeflow.inference.diagnostics",
    "read_model": "efeflow.model.files",
    "write_model": "efeflow.model.files",
    "assess": "efeflow.pipeline.assess",
    "aggregate_reports": "efeflow.studies.sources.api",
    "compare_strategies": "efeflow.studies.sources.api",
    "label_items": "efeflow.studies.sources.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'efeflow' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
