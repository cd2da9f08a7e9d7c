"""Time the paper's open case of policy evaluation: H = 100 steps, J = 10 policies, M = 1000 rollouts.

Usage: python benchmarks/aide.py
"""

import resource
import time

import torch

from efeflow.aide.dynamics import StateSpaceModel
from efeflow.aide.hardware import use_threads
from efeflow.aide.policies import Gaussian, roll_out

# Records, state size, H, J, M. The cost does not depend on the weights, so they are left untrained.
CASES = (
    (1, 16, 100, 10, 1000),
    (1, 64, 100, 10, 1000),
    (10, 16, 100, 10, 1000),
    (1, 16, 100, 10, 10_000),
    (1000, 16, 4, 4, 100),
)


def main() -> None:
    """Print a Markdown table. The memory is the whole process's peak so far, torch included."""
    use_threads(1)
    print("| Records | State size | H | J | M | CPU s | Peak MB |", "|---" * 7 + "|", sep="\n")
    for records, size, steps, policies, rollouts in CASES:
        model = StateSpaceModel((6, 8, 4), size, members=5, recurrent=True)
        states, started = torch.randn(records, policies, size), time.process_time()
        roll_out(model, states, steps, rollouts, horizon=4, cut=1.0, preferred=Gaussian(0.0, 1.0))
        seconds = time.process_time() - started
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"| {records} | {size} | {steps} | {policies} | {rollouts} | {seconds:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
