# The papers' scale, for a GPU. The meta-pragmatic studies are at that scale by default.

hybrid:
  seeds: 120

# The paper's sizes. This wants a GPU.
aide:
  augmentation: {texts: 20000, refit: true}
  encoder: {pretrained: google-bert/bert-base-uncased, tuned_layers: 12, epochs: 3, learning_rate: 3.0e-5, refit: true}
  dynamics: {state_size: 64}
  policies: {count: 10, rollouts: 1000}
  decoder: {pretrained: google/flan-t5-base, source_tokens: 256, epochs: 5, learning_rate: 0.0005, refit: true}
  bertscore_model: FacebookAI/roberta-base
  bertscore_layer: 10
  sweeps: {planning_horizon: [1, 2, 4, 8, 16, 32, 100], count: [1, 2, 4, 8, 16]}
  cross_validation: {folds: 5}
  compute: {gpu: true, threads: 4}
