"""A planner in belief space: expectimax over outcomes, with Bayes' rule and drift at every node."""

import numpy as np

from efeflow.hybrid.protocol import REAL, Belief, Floats, Member, Situation, Terms, expected, per_action
from efeflow.settings.hybrid import PomdpSettings

CACHED_CELLS = 120_000
SHORTLIST = 3  # items per class to which a plan may commit; without a limit the cost is quadratic in items


class BeliefPlanner(Member):
    """Epistemic: what the plan after an action is worth beyond the plan that ignores its outcome.

    The first action is any. Below it the planner either asks a question or commits to an item for the rest
    of the visit. Risk is the chance of a dislike, and ambiguity the chance that two users of one class
    respond differently.
    """

    settings: PomdpSettings

    def score(self, situation: Situation) -> Terms:
        belief, problem, horizon = situation.belief, self.problem, situation.horizon
        classes, steps = belief.classes, float(horizon.max())
        now = classes[:, None]
        liked, answered = now * belief.likes, classes[:, None, None] * belief.answers.swapaxes(0, 1)
        nodes = np.concatenate(
            [now, liked, now - liked, answered.reshape(len(classes), -1, classes.shape[-1])], 1
        )
        utility = np.where(
            situation.available[: problem.items], belief.utility, belief.utility.min(axis=(0, 1))
        )
        if problem.items > SHORTLIST * len(classes):
            best = np.argpartition(-utility, SHORTLIST, axis=1)[:, :SHORTLIST]
            utility = np.take_along_axis(utility, best.reshape(1, -1, best.shape[-1]), axis=1)
        values = plan_values(
            nodes, belief._replace(utility=utility), self.settings.depth, steps, self.settings.discount
        )
        blind, if_liked, if_disliked, if_answered = np.split(
            values, [1, 1 + problem.items, 1 + 2 * problem.items]
        )
        if_answered = if_answered.reshape(problem.answers, problem.questions, len(blind[0])).sum(axis=0)
        gain = per_action(problem, if_liked + if_disliked, if_answered) - blind
        # A late outcome improves only the steps after it has arrived.
        discount = self.settings.discount
        usable = (discount ** (steps - horizon) - discount**steps) / max(1 - discount**steps, 1e-6)
        novelty = per_action(problem, expected(classes**2, belief.utility_error))
        return Terms(
            epistemic=-usable * (discount * gain + self.settings.novelty * novelty),
            pragmatic=-per_action(problem, expected(classes, belief.utility)),
            risk=per_action(problem, 1 - liked.sum(axis=0)),
            ambiguity=per_action(
                problem,
                2 * (liked * (1 - belief.likes)).sum(axis=0),
                1 - expected(classes, (belief.answers**2).sum(axis=0)),
            ),
        )


def plan_values(nodes: Floats, belief: Belief, depth: int, steps: float, discount: float) -> Floats:
    """V(b) as [node, run], for beliefs [class, node, run] just after an outcome, with `steps` to go.

    V(b) = max(sum_{s < steps} discount^s max_i b'.u_i,  discount max_q sum_o V(b' P(o | q))), with b' = b
    after drift. V is linear in the scale of b, so a node is left unnormalised and carries its probability.
    """
    size, count, runs = nodes.shape
    answers, _, questions, _ = belief.answers.shape
    depth = int(min(depth, max(steps, 1))) if questions else 1

    def value(level: int, nodes: Floats, utility: Floats, likelihood: Floats, drift: Floats) -> Floats:
        nodes = drift @ nodes
        # Items go on the first axis, over which a maximum is twice as fast.
        by_item = np.empty((utility.shape[1], len(nodes), nodes.shape[-1]), nodes.dtype)
        np.matmul(utility, nodes, out=by_item.swapaxes(0, 1))
        commit = by_item.max(axis=0) * ((1 - discount ** (steps - level)) / (1 - discount))
        if level + 1 == depth:
            return commit
        children = np.einsum("rko,rkn->rkon", likelihood, nodes).reshape(len(nodes), size, -1)
        later = value(level + 1, children, utility, likelihood, drift).reshape(
            len(nodes), answers, questions, -1
        )
        return np.maximum(commit, discount * later.sum(axis=1).swapaxes(0, 1).copy().max(axis=0))

    # The tree is wide enough for BLAS, so here runs come first, a few at a time to stay in the cache.
    rate = np.broadcast_to(belief.drift, runs)[:, None, None]
    parts = (
        np.ascontiguousarray(nodes.transpose(2, 0, 1)),
        np.ascontiguousarray(belief.utility.T),
        belief.answers.transpose(3, 1, 0, 2).reshape(runs, size, answers * questions),
        (1 - rate) * np.eye(size, dtype=REAL) + rate / size,
    )
    chunk = max(CACHED_CELLS // (count * (answers * questions) ** (depth - 1) * belief.utility.shape[1]), 1)
    values = [value(0, *(part[r : r + chunk] for part in parts)) for r in range(0, runs, chunk)]
    return np.ascontiguousarray(np.concatenate(values).T)
