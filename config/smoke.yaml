# A tiny version of every study, to try a new machine or cluster. Its numbers mean nothing.

sensor:
  seeds: 4
  trials: 60
  sweep_thresholds: [0.8, 0.9]
  worlds: {drifting: null, few_labels: null, poisoned: null}
  criticism: {matched_runs: 20, refit_trials: 200, held_out_trials: 100}
  identities: {models: 3, curve_points: 3}

action:
  seeds: 4
  trials: 40
  surface_reliabilities: [0.6, 0.9]
  surface_preferences: [0.0, 0.3]

mismatch:
  reliabilities: [0.5, 0.85, 1.0]
  seeds: 4
  trials: 60
  criticism: {matched_runs: 20, refit_trials: 100, held_out_trials: 100}

sources:
  example: {seeds: 2, frontier: [30], monitoring: {rehearsals: 3}}

experiments:
  tmaze:
    seeds: 4
    episodes: 2
    sweep: {precision: [16, 1]}
  gridworld: null

hybrid:
  seeds: 2
  world: {users: 4, steps: 8}
  explained: 2
  ratings: {example: {splits: 2, factors: 3}}
  worlds: null
  strategies:
    aif_learning: null
    pomdp_learning: null
    contrastive_learning: null
    rl_learning: null
    pomdp: null
    contrastive: null
    rl: null
    greedy_efe: null
    mix_uniform: null
    mix_greedy: null
    mix_no_contrastive: null
    mix_no_pomdp: null
    mix_no_rl: null
    mix_no_learning: null

aide:
  corpora:
    academic: {records: "bundled:aide/academic_synthetic_small.csv"}
  augmentation: {texts: 16, epochs: 2}
  encoder: {max_tokens: 32}
  dynamics: {epochs: 3}
  diffusion: {epochs: 3, width: 16}
  decoder: {epochs: 1, source_tokens: 16, target_tokens: 24}
  policies: {rollouts: 10}
  writing: {drafts: 1}
  sweeps: {planning_horizon: [1], count: [2]}
  human: {raters: 1, cases: 2}
