"""Exact inference of a drifting state over one visit, with evidence that may come late."""

import numpy as np

from efeflow.hybrid.protocol import TINY, Floats


class VisitFilter:
    """A hidden Markov model on states [group, state, run].

    The group is fixed for the visit. At each step, with probability `drift`, the state is redrawn from
    `entry[group]`, from which the first one is drawn too.
    """

    def __init__(self, groups: Floats, entry: Floats, drift: Floats) -> None:
        self.groups, self.entry, self.drift = groups, entry, drift
        self.likelihoods: list[Floats] = []
        self.filtered: list[Floats] = []
        self.settled = 0  # the filtered beliefs before this step are up to date

    def advance(self, likelihood: Floats) -> Floats:
        """Add a step, and give p(state | all evidence so far)."""
        self.likelihoods.append(likelihood)
        self._replay()
        return self.filtered[-1]

    def revise(self, step: int, likelihood: Floats) -> None:
        """Add evidence on an earlier step."""
        self.likelihoods[step] = self.likelihoods[step] * likelihood
        self.settled = min(self.settled, step)

    def smooth(self) -> tuple[Floats, Floats]:
        """p(state at t | whole visit) as [step, group, state, run], and how often each state was drawn."""
        self._replay()
        smoothed = np.stack(self.filtered)
        draws = np.zeros_like(smoothed[0])
        for step in range(len(smoothed) - 1, 0, -1):
            stayed, entered = self._moves(self.filtered[step - 1])
            ratio = smoothed[step] / (stayed + entered + TINY)
            draws += entered * ratio
            leaving = self.drift * np.einsum("gsr,gsr->gr", self.entry, ratio)[:, None]
            smoothed[step - 1] = stayed * ratio + self.filtered[step - 1] * leaving
        return smoothed, draws + smoothed[0]

    def _moves(self, belief: Floats) -> tuple[Floats, Floats]:
        """The next step's prior, split into states that were kept and states that were redrawn."""
        return belief * (1 - self.drift), self.entry * (self.drift * belief.sum(axis=1, keepdims=True))

    def _replay(self) -> None:
        del self.filtered[self.settled :]
        for likelihood in self.likelihoods[self.settled :]:
            belief = (
                np.add(*self._moves(self.filtered[-1]))
                if self.filtered
                else self.groups[:, None] * self.entry
            )
            belief = belief * likelihood
            belief /= belief.sum(axis=(0, 1))
            self.filtered.append(belief)
        self.settled = len(self.filtered)
