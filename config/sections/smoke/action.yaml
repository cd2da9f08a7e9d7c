action:
  seeds: 4
  trials: 40
  surface_reliabilities: [0.6, 0.9]
  surface_preferences: [0.0, 0.3]
