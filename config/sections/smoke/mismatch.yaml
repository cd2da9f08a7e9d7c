mismatch:
  reliabilities: [0.5, 0.85, 1.0]
  seeds: 4
  trials: 60
  criticism: {matched_runs: 20, refit_trials: 100, held_out_trials: 100}
