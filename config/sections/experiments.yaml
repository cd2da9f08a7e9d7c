experiments:                   # one entry for each model of yours; only `model` is needed
  tmaze:                       # `tmaze: null` drops this example
    model: bundled:models/tmaze.md         # GNN or .npz
    steps: 5
    episodes: 10
    agents:                    # the first is compared with each of the others
      efe: {horizon: 2}
      sophisticated: {planner: sophisticated, horizon: 2}
      preference_only: {objective: preference, horizon: 2}
      information_only: {objective: information, horizon: 2}
      random: {objective: random}
    sweep: {precision: [16, 4, 1, 0.25]}   # the figures over time show the first values
  gridworld:                   # `gridworld: null` drops this example
    model: bundled:models/gridworld.md
    # world: my_world.py:Maze  # or another model file; by default the model itself
    steps: 16
    episodes: 10
    agents:                    # two start with a vague likelihood, and one of them learns
      learner: {horizon: 4, observation_noise: 0.9, learn: [A]}
      vague: {horizon: 4, observation_noise: 0.9}
      informed: {horizon: 4, observation_noise: 0.01}
    sweep: {world_observation_noise: [0.0, 0.2, 0.4]}
