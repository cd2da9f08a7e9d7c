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
