hybrid:
  seeds: 120
