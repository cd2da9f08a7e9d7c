action:
  seeds: 30
  first_seed: 10000
  trials: 200
  reliability: 0.85  # of an inspection
  preference: 0.15   # log-preference for the blind outcome
  precision: 4.0
  surface_reliabilities: [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0]
  surface_preferences: [0.0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4,
                        0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8]
