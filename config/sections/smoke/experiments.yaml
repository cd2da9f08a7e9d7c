experiments:
  tmaze:
    seeds: 4
    episodes: 2
    sweep: {precision: [16, 1]}
  gridworld: null
