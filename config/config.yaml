# efeflow's defaults. A config of yours is laid over them, so it needs only what you change.
# Leaving a study or a named entry out does not switch it off: set it to null.

statistics:
  bootstrap_resamples: 5000   # behind each interval
  confidence: 0.95
  bootstrap_seed: 42          # summaries and primary contrasts
  exploratory_seed: 314159    # exploratory analyses
  sign_flip_resamples: 10000  # behind each p-value
  sign_flip_seed: 2718

# The meta-pragmatic paper's three studies. See docs/meta-pragmatic.md.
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

mismatch:
  assumed_reliability: 0.85  # the agent's, in every world
  preference: 0.15
  precision: 4.0
  reliabilities: [0.5, 0.525, 0.55, 0.575, 0.6, 0.625, 0.65, 0.675, 0.7, 0.725, 0.75,
                  0.775, 0.8, 0.825, 0.85, 0.875, 0.9, 0.925, 0.95, 0.975, 1.0]
  seeds: 30                  # the scores are exact: trials are sampled only for criticism
  first_seed: 10000
  trials: 200
  criticism: {alpha: 0.05, matched_runs: 1000, refit_trials: 1000, held_out_trials: 400}

# The sensor study on real reports. See docs/sources.md.
sources:                       # one entry for each table of unreliable reports
  example:                     # generated data; `example: null` drops it
    reports: bundled:sources/reports.csv   # item, source, report
    truth: bundled:sources/truth.csv       # item, truth; may be partial or left out
    # columns: {item: photo, source: worker, report: answer, truth: gold, time: submitted}
    # classes: [fox, badger, marten]       # by default, the labels that sources gave
    prices: {report: 1.0, error: 500.0}
    labelled_fraction: 0.3     # of the gold labels, in each split; the rest are scored
    # seeds: 20                # splits; by default fewer for very large tables
    monitoring: {alpha: 0.05, rehearsals: 100}

# Agents compared on your own model. See docs/experiments.md.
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

# PlanningEFEMix. See docs/hybrid.md.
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

# AIDE: from a history of text records to a forward-looking report. See docs/aide.md.
aide:
  corpora:
    academic:  # invented research projects; `academic: null` drops it
      records: bundled:aide/academic_synthetic.csv
      synthetic: true
      horizon: 3  # records ahead
      flat_below: 4  # a smaller change of score counts as flat
      score_name: progress score
    # mine: {records: notes.csv, horizon: 4, flat_below: 10, columns: {entity: student}}
  seed: 0
  encoder:
    pretrained: sentence-transformers/all-MiniLM-L6-v2  # a name on the Hugging Face hub, or a folder
  decoder:
    pretrained: google/flan-t5-small
    epochs: 3
    refit: false  # true trains again on training and validation entities together
  policies:
    count: 4  # J
    planning_horizon: null  # H; null is each corpus's horizon
    rollouts: 100  # M
  writing:
    hedge_below: 0.6  # a report hedges when its direction is less likely than this
  sweeps:
    planning_horizon: [1, 2, 4, 8, 16]
    count: [1, 2, 4, 8]
  cross_validation: null  # {folds: 5} for the outlooks; add `reports: true` for the texts too
  human:
    raters: 3
    cases: 12
    # filled: {academic: [ratings/first.csv, ratings/second.csv]}
  compute:
    gpu: false  # ask the scheduler for a GPU; CUDA is used whenever a job can see it
    threads: 1
