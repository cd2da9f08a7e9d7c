"""From records to an outlook: filter, evaluate the policies, and average their forecasts."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from efeflow.aide.calibration import Calibration, fit_calibration
from efeflow.aide.corpus import known_scores
from efeflow.aide.dynamics import StateSpaceModel, filter_series, series_of, train_dynamics
from efeflow.aide.features import Observations, Observer, fit_observer
from efeflow.aide.policies import Gaussian, candidate_policies, log_prior, roll_out, track_record
from efeflow.aide.readout import fit_readout, pooled_with_readout
from efeflow.aide.storage import read_config, write_config
from efeflow.aide.training import Run
from efeflow.aide.trend import Trend, define_trend, future_change
from efeflow.settings.aide import Dynamics, Outlook, Policies, Preference

_SERIES_AT_ONCE = 64


class Forecast(NamedTuple):
    """For some records. `probabilities` and `change` are NaN where no score is known."""

    probabilities: np.ndarray  # [records, 3]
    change: np.ndarray
    condition: np.ndarray  # [records, 2 d]: the state and the pooled trajectory under the selected policy
    policies: pd.DataFrame  # a row for each record and policy


class Forecaster(NamedTuple):
    """`desirable` holds the Gaussians fitted to all, the rising and the falling changes, in score units."""

    observer: Observer
    model: StateSpaceModel
    trend: Trend | None
    desirable: dict[str, Gaussian]
    calibration: Calibration
    readout: list[list[float]] | None = None

    def preferred(self, preference: Preference) -> Gaussian:
        """The preference model: fitted, except for what is set."""
        fitted = self.desirable[preference.fit_to]
        return Gaussian(
            fitted.mean if preference.mean is None else preference.mean, preference.sd or fitted.sd
        )

    @torch.no_grad()
    def forecast(
        self,
        records: pd.DataFrame,
        observed: Observations,
        rows: np.ndarray,
        policies: Policies,
        preference: Preference,
        epistemic: bool = True,
        greedy: bool = False,
    ) -> Forecast:
        """The outlook at `rows`.

        The forecast weighs policies by q(π) ∝ p(π) exp(information gain + track record). The policy whose
        trajectory the report is written from also pays the risk KL(q(r) || p(r)), so a preference never
        reaches the probabilities. `greedy` takes one noiseless rollout of the first policy instead.
        """
        names, trust = candidate_policies(1 if greedy else policies.count)
        series = series_of(records)
        states = torch.stack([self._filter(observed.inputs, series, view) for view in trust], dim=1)
        step = self.observer.config["step"] or 1.0
        horizon = self.observer.config["horizon"]
        score = known_scores(records)
        seen = (records["score"] - score.groupby(records["entity"], sort=False).shift()).to_numpy() / step
        record = track_record(self.model, states, seen, series)[rows]
        rolled = roll_out(
            self.model,
            states[rows],
            policies.planning_horizon or horizon,
            1 if greedy else policies.rollouts,
            horizon,
            self.trend.cut / step if self.trend else 1.0,
            Gaussian(*(x / step for x in self.preferred(preference))),
            noise_scale=float(not greedy),
        )
        value = log_prior(trust) + record + epistemic * rolled.information_gain
        weight = value.softmax(dim=1)
        energy = rolled.risk - value
        selected = energy.argmin(dim=1) if self.trend else torch.zeros(len(rows), dtype=torch.long)
        unknown = np.where(score.isna().to_numpy()[rows] | (self.trend is None), np.nan, 1.0)
        outlook = self.calibration.apply((weight[..., None] * rolled.trend).sum(1).double().numpy())
        if self.readout is not None:
            outlook = pooled_with_readout(outlook, observed.inputs[rows].numpy(), self.readout)
        condition = torch.cat([states[rows], rolled.trajectory], dim=-1)[torch.arange(len(rows)), selected]
        terms = {
            "information_gain": rolled.information_gain,
            "track_record": record,
            "risk": rolled.risk,
            "free_energy": energy,
            "weight": weight,
            "selected": selected[:, None] == torch.arange(len(names)),
        }
        table = pd.DataFrame({"row": rows.repeat(len(names)), "policy": names * len(rows)})
        return Forecast(
            outlook * unknown[:, None],
            (weight * rolled.change).sum(1).double().numpy() * step * unknown,
            condition.numpy(),
            table.assign(**{name: x.flatten().numpy() for name, x in terms.items()}),
        )

    def _filter(self, inputs: Tensor, series: list[np.ndarray], trust: Tensor) -> Tensor:
        groups = (series[i : i + _SERIES_AT_ONCE] for i in range(0, len(series), _SERIES_AT_ONCE))
        return torch.cat(
            [filter_series(self.model, inputs, group, trust.expand(len(group), -1)) for group in groups]
        )

    def save(self, folder: Path) -> None:
        """Write the folder."""
        trend = self.trend._asdict() if self.trend else None
        fitted = {"calibration": self.calibration._asdict(), "readout": self.readout}
        write_config({"trend": trend, "desirable": self.desirable, **fitted}, folder)
        self.observer.save(folder / "observer")
        self.model.save(folder / "state_space")

    @classmethod
    def load(cls, folder: Path) -> "Forecaster":
        """Read the folder."""
        config = read_config(folder) or {}
        return cls(
            Observer.load(folder / "observer"),
            StateSpaceModel.load(folder / "state_space"),
            Trend(**config["trend"]) if config["trend"] else None,
            {name: Gaussian(*moments) for name, moments in config["desirable"].items()},
            Calibration(**config["calibration"]),
            config["readout"],
        )


def fit_desirable(changes: np.ndarray) -> dict[str, Gaussian]:
    """Maximum-likelihood Gaussians. A choice too narrow to have a spread takes a tenth of the whole one."""
    changes = changes[~np.isnan(changes)]
    floor = changes.std() / 10 if len(changes) and changes.std() else 1.0
    chosen = {"all": changes, "rising": changes[changes > 0], "falling": changes[changes < 0]}
    return {
        name: Gaussian(float(x.mean()), float(max(x.std(), floor))) if len(x) else Gaussian(0.0, float(floor))
        for name, x in chosen.items()
    }


def train_forecaster(
    records: pd.DataFrame,
    embeddings: np.ndarray,
    outlook: Outlook,
    recurrent: bool,
    settings: Dynamics,
    run: Run,
) -> tuple[Forecaster, Observations]:
    """Algorithm 2 on the training and validation records, and those records' out-of-fold observations."""
    trend = define_trend(records, outlook)
    observer, observed = fit_observer(records, embeddings, outlook.horizon)
    desirable = fit_desirable(future_change(records, 1))
    calibration = Calibration()

    def calibrate(model: StateSpaceModel) -> None:
        nonlocal calibration
        if trend is not None:
            plain = Forecaster(observer, model.cpu(), trend, desirable, calibration)
            forecast = plain.forecast(
                records, observed, np.arange(len(records)), Policies(rollouts=50), Preference()
            )
            held_out = (records["split"] == "val").to_numpy()
            calibration = fit_calibration(
                forecast.probabilities, trend.realised(records), held_out, trend.horizon
            )

    step = observer.config["step"]
    model = train_dynamics(records, observed, outlook.horizon, step, recurrent, settings, run, calibrate)
    readout = fit_readout(observed.inputs.numpy(), trend.realised(records)) if trend else None
    return Forecaster(observer, model, trend, desirable, calibration, readout), observed
