params: {n_estimators: 400, learning_rate: 0.08, num_leaves: 12, min_child_samples: 3, colsample_bytree: 0.5, extra_trees: true, max_bin: 63}
space:
  learning_rate: {kind: log, low: 0.02, high: 0.2}
  num_leaves: {kind: integer, low: 4, high: 32}
  colsample_bytree: {kind: float, low: 0.3, high: 1}
