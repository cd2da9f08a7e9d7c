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
