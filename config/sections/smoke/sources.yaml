sources:
  example: {seeds: 2, frontier: [30], monitoring: {rehearsals: 3}}
