hybrid:
  seeds: 30
  first_seed: 0

  # Your own ratings (user, item, rating): `NAME: FILE`, or `NAME: {file: FILE, picks: 5, columns: {...}}`.
  ratings:
    example: {file: "bundled:hybrid/ratings.csv"} # synthetic

  world: {users: 60, steps: 25, classes: 6, items: 12, questions: 4, answers: 3, features: 8}

  # A scenario may also switch off stochastic_response, label_corruption, feature_perturbation,
  # state_mismatch (false), drift or delay (0). One with a new name runs by itself.
  scenarios:
    low: {noise: 0.05}
    med: {noise: 0.20}
    high: {noise: 0.35}
    ext: {noise: 0.50}
    smalllog: {log_users: 20}
    noiseup: {noise: 0.05, phases: [{noise: 0.50}]}
    bursts: {phases: [{noise: 0.05}, {noise: 0.50}]}
    taste: {phases: [{shifts: [taste]}]}
    feature: {phases: [{shifts: [feature]}]}
    flipflop: {phases: [{}, {shifts: [taste]}]}

  # The numbers are the result of the target hybrid_tune.
  strategies:
    aif:
      encoder: static
      choice: greedy
      beta: 0
      static: {pseudo_counts: 5, tempering: 0.5}
      agents:
        aif: {epistemic: 2, patience: 0.7, risk: 0, ambiguity: 0}
    pomdp:
      encoder: static
      choice: greedy
      beta: 0
      static: {pseudo_counts: 5, tempering: 0.5}
      agents:
        pomdp: {epistemic: 1, discount: 0.88, depth: 2, risk: 0, ambiguity: -0.4}
    contrastive:
      encoder: static
      choice: greedy
      beta: 0
      static: {pseudo_counts: 5}
      agents:
        contrastive: {epistemic: 0.5, decay: 0.9, learning_rate: 0.06, online_rate: 0.1, risk: 0.2, ambiguity: 0}
    rl:
      encoder: static
      choice: greedy
      beta: 0
      static: {tempering: 0.5}
      agents:
        rl: {risk: 0.15, epistemic: 1, learning_rate: 0.02, value_rate: 0.3, discount: 0.7, ambiguity: 0}
    aif_learning:
      choice: greedy
      beta: 0.25
      adaptive: {tempering: 0.85}
      agents:
        aif: {epistemic: 2, novelty: 0.6, patience: 0.7, risk: 0, ambiguity: 0}
    pomdp_learning:
      choice: greedy
      beta: 0.25
      adaptive: {tempering: 0.85}
      agents:
        pomdp: {epistemic: 1, novelty: 1.2, discount: 0.88, depth: 2, risk: 0, ambiguity: 0}
    contrastive_learning:
      choice: greedy
      beta: 2
      agents:
        contrastive: {epistemic: 0.5, decay: 0.9, learning_rate: 0.06, online_rate: 0.03, risk: -0.2, ambiguity: 0.1}
    rl_learning:
      choice: greedy
      beta: 0.25
      adaptive: {tempering: 0.85}
      agents:
        rl: {risk: 0.15, epistemic: 1, learning_rate: 0.02, value_rate: 0.3, discount: 0.7, ambiguity: 0}
    paper_mix:
      encoder: static
      weighting: uniform
      static: {tempering: 0.5, pseudo_counts: 5}
      gamma: 128
      beta: 0.25
      alpha: 0.01
      agents:
        aif: {epistemic: 2, patience: 0.7, risk: 0, ambiguity: 0}
        pomdp: {epistemic: 1, discount: 0.88, depth: 2, risk: 0, ambiguity: -0.4}
        contrastive: {epistemic: 0.5, decay: 0.9, learning_rate: 0.06, online_rate: 0.1, risk: 0.2, ambiguity: 0}
        rl: {risk: 0.15, epistemic: 1, learning_rate: 0.02, value_rate: 0.3, discount: 0.7, ambiguity: 0}
    mix:
      adaptive: {tempering: 0.85}
      normalise: none
      eta: 30
      gamma: 128
      beta: 0.25
      alpha: 0.01
      agents:
        aif: {epistemic: 2, novelty: 0.6, patience: 0.7, risk: 0, ambiguity: 0}
        pomdp: {epistemic: 1, novelty: 1.2, discount: 0.88, depth: 2, risk: 0, ambiguity: 0, share: 1}
        contrastive: {epistemic: 0.5, decay: 0.9, learning_rate: 0.06, online_rate: 0.03, risk: -0.2, ambiguity: 0.1, share: 0.1}
        rl: {risk: 0.15, epistemic: 1, learning_rate: 0.02, value_rate: 0.3, discount: 0.7, ambiguity: 0, share: 0.1}
    greedy_efe: {based_on: paper_mix, choice: greedy}
    mix_no_bias: {based_on: mix, beta: 0}
    mix_uniform: {based_on: mix, weighting: uniform}
    mix_greedy: {based_on: mix, choice: greedy}
    mix_no_contrastive: {based_on: mix, agents: {contrastive: null}}
    mix_no_pomdp: {based_on: mix, agents: {pomdp: null}}
    mix_no_rl: {based_on: mix, agents: {rl: null}}
    mix_no_learning: {based_on: mix, encoder: static}
    oracle: {encoder: oracle, choice: greedy, beta: 0, agents: {aif: {epistemic: 1.5, patience: 0, risk: 0, ambiguity: 0}}}

  # Further worlds, with no retuning.
  worlds:
    second:
      world: {users: 48, steps: 30, classes: 8, items: 20, questions: 5, answers: 4, features: 6}
      scenarios:
        steady: {noise: 0.15, log_users: 120, drift: 0.06, delay: 1}
        new_tastes: {noise: 0.15, log_users: 120, drift: 0.06, delay: 1, shifted_classes: 4, phases: [{shifts: [new_taste]}]}
        new_features: {noise: 0.15, log_users: 120, drift: 0.06, delay: 1, shifted_classes: 4, phases: [{shifts: [new_feature]}]}
        answers: {noise: 0.15, log_users: 120, drift: 0.06, delay: 1, shifted_classes: 5, phases: [{shifts: [answer]}]}
        two_at_once: {noise: 0.15, log_users: 120, drift: 0.06, delay: 1, phases: [{shifts: [new_feature, taste]}]}
        seasons: {noise: 0.15, log_users: 120, drift: 0.06, delay: 1, period: 7, shifted_classes: 2, phases: [{shifts: [taste]}, {noise: 0.4}, {shifts: [answer]}]}
    one_noise:
      strategies: [aif, mix, oracle]
      scenarios:
        none: {noise: 0}
        response: {noise: 0.35, label_corruption: false, feature_perturbation: false, state_mismatch: false}
        labels: {noise: 0.35, stochastic_response: false, feature_perturbation: false, state_mismatch: false}
        features: {noise: 0.35, stochastic_response: false, label_corruption: false, state_mismatch: false}
        mismatch: {noise: 0.35, stochastic_response: false, label_corruption: false, feature_perturbation: false}

  tuning:
    first_seed: 1000
    seeds: 12
    budget: 24
    strategies:
      aif: {settings: [agents.aif.epistemic, static.pseudo_counts, static.tempering, agents.aif.patience, agents.aif.risk, agents.aif.ambiguity]}
      pomdp: {settings: [agents.pomdp.epistemic, static.pseudo_counts, static.tempering, agents.pomdp.discount, agents.pomdp.depth, agents.pomdp.risk, agents.pomdp.ambiguity]}
      contrastive: {settings: [agents.contrastive.epistemic, static.pseudo_counts, agents.contrastive.decay, agents.contrastive.learning_rate, agents.contrastive.online_rate, agents.contrastive.risk, agents.contrastive.ambiguity]}
      rl: {settings: [agents.rl.risk, agents.rl.epistemic, agents.rl.learning_rate, agents.rl.value_rate, agents.rl.discount, static.tempering, agents.rl.ambiguity]}
      aif_learning: {settings: [agents.aif.epistemic, agents.aif.novelty, beta, adaptive.tempering, agents.aif.patience, agents.aif.risk, agents.aif.ambiguity]}
      pomdp_learning: {settings: [agents.pomdp.epistemic, agents.pomdp.novelty, beta, adaptive.tempering, agents.pomdp.discount, agents.pomdp.depth, agents.pomdp.risk, agents.pomdp.ambiguity]}
      contrastive_learning: {settings: [agents.contrastive.epistemic, beta, agents.contrastive.decay, agents.contrastive.learning_rate, agents.contrastive.online_rate, agents.contrastive.risk, agents.contrastive.ambiguity]}
      rl_learning: {settings: [agents.rl.risk, agents.rl.epistemic, beta, agents.rl.learning_rate, agents.rl.value_rate, agents.rl.discount, adaptive.tempering, agents.rl.ambiguity]}
      paper_mix:
        members: [aif, pomdp, contrastive, rl]
        settings: [gamma, beta, alpha, static.pseudo_counts, static.tempering]
      mix:
        members: [aif_learning, pomdp_learning, contrastive_learning, rl_learning]
        settings: [agents.contrastive.share, agents.rl.share, agents.pomdp.share, normalise, eta, gamma, beta, alpha]
    grids:
      static.pseudo_counts: [5, 2, 12]
      static.tempering: [0.5, 0.35, 0.7]
      adaptive.tempering: [0.85, 0.7, 1]
      agents.aif.epistemic: [2, 1.4, 3, 4.5]
      agents.aif.novelty: [0.6, 0.35, 0.9]
      agents.aif.patience: [0.7, 0.4, 0.85]
      agents.aif.risk: [0, -0.2, 0.2]
      agents.aif.ambiguity: [0, -0.2, 0.2]
      agents.pomdp.epistemic: [1, 0.7, 1.5, 2.2]
      agents.pomdp.novelty: [1.2, 0.7, 1.8]
      agents.pomdp.discount: [0.88, 0.8, 0.93]
      agents.pomdp.depth: [2, 1]
      agents.pomdp.risk: [0, -0.2, 0.2]
      agents.pomdp.ambiguity: [0, -0.4, 0.4]
      agents.contrastive.epistemic: [0.5, 0.25, 0.8, 1.3]
      agents.contrastive.decay: [0.9, 0.85, 0.95]
      agents.contrastive.learning_rate: [0.03, 0.015, 0.06]
      agents.contrastive.online_rate: [0.03, 0, 0.1]
      agents.contrastive.risk: [0, -0.2, 0.2]
      agents.contrastive.ambiguity: [0, -0.1, 0.1]
      agents.rl.epistemic: [1, 0.3, 2]
      agents.rl.learning_rate: [0.02, 0.008, 0.05]
      agents.rl.value_rate: [0.3, 0.1, 0.6]
      agents.rl.discount: [0.7, 0.5, 0.85]
      agents.rl.risk: [0.15, 0, 0.3]
      agents.rl.ambiguity: [0, -0.05, 0.05]
      agents.contrastive.share: [0.1, 0.03, 0.3, 1]
      agents.rl.share: [0.1, 0.03, 0.3, 1]
      agents.pomdp.share: [1, 0.4, 2.5]
      normalise: [none, zscore]
      eta: [30, 10, 100]
      gamma: [128, 32, 64, 512]
      beta: [0.25, 0.1, 1, 2]
      alpha: [0.01, 0.003, 0.03]
