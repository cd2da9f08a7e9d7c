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
