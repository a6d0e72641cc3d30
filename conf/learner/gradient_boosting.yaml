params: {n_estimators: 200, learning_rate: 0.08, max_depth: 3, subsample: 0.8}
space:
  n_estimators: {kind: integer, low: 30, high: 300}
  learning_rate: {kind: log, low: 0.03, high: 0.3}
  max_depth: {kind: integer, low: 2, high: 6}
  min_samples_leaf: {kind: integer, low: 1, high: 15}
  subsample: {kind: float, low: 0.5, high: 1}
