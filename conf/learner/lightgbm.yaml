params: {n_estimators: 400, learning_rate: 0.05, num_leaves: 15, subsample: 0.8, colsample_bytree: 0.7}
space:
  n_estimators: {kind: integer, low: 30, high: 500}
  learning_rate: {kind: log, low: 0.03, high: 0.3}
  num_leaves: {kind: integer, low: 4, high: 48}
  min_child_samples: {kind: integer, low: 2, high: 20}
  subsample: {kind: float, low: 0.5, high: 1}
  colsample_bytree: {kind: float, low: 0.4, high: 1}
