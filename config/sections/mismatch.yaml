mismatch:
  assumed_reliability: 0.85  # the agent's, in every world
  preference: 0.15
  precision: 4.0
  reliabilities: [0.5, 0.525, 0.55, 0.575, 0.6, 0.625, 0.65, 0.675, 0.7, 0.725, 0.75,
                  0.775, 0.8, 0.825, 0.85, 0.875, 0.9, 0.925, 0.95, 0.975, 1.0]
  seeds: 30                  # the scores are exact: trials are sampled only for criticism
  first_seed: 10000
  trials: 200
  criticism: {alpha: 0.05, matched_runs: 1000, refit_trials: 1000, held_out_trials: 400}
