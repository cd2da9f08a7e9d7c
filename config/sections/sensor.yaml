sensor:
  seeds: 30
  first_seed: 0
  trials: 400                                    # test trials on each seed
  reliabilities: [0.55, 0.65, 0.85, 0.80, 0.80]  # the truth, in the order in which sensors are read
  initial_sensors: 3                             # read by every strategy
  assumed_reliability: 0.8                       # fixed
  misleading_reliabilities: [0.95, 0.85, 0.55]   # misleading
  training_trials: 200                           # learned: labelled trials
  learning_prior: 1.0                            # learned: Beta(1, 1)
  threshold: 0.9                                 # adaptive reads on while its larger posterior is below this
  fixed_budgets: [4, 5]                          # fixed_four and fixed_five
  sweep_thresholds: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0]
  calibration_bins: [5, 10, 20]
  worlds:                               # each goes to results/sensor/worlds/NAME/; the keys combine
    correlated: {correlation: 0.5}      # add `sensors: [1, 2]` to affect only those
    drifting: {drift: 0.8}              # share of the edge over chance lost by the last trial
    few_labels: {training_trials: 10}
    poisoned: {poisoned_labels: 0.4}
  criticism:
    alpha: 0.05           # most probability of a false alarm
    matched_runs: 1000    # runs with a right model, to count false alarms
    refit_trials: 1000    # unlabelled, to fit a candidate model
    held_out_trials: 400  # unlabelled, to judge it
  identities: {models: 50, seed: 1729, horizon: 2, curve_points: 26}
