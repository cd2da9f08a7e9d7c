sensor:
  seeds: 4
  trials: 60
  sweep_thresholds: [0.8, 0.9]
  worlds: {drifting: null, few_labels: null, poisoned: null}
  criticism: {matched_runs: 20, refit_trials: 200, held_out_trials: 100}
  identities: {models: 3, curve_points: 3}
