params: {n_estimators: 400, learning_rate: 0.05, max_depth: 4, min_child_weight: 1, subsample: 0.8, colsample_bytree: 0.7}
space:
  n_estimators: {kind: integer, low: 30, high: 500}
  learning_rate: {kind: log, low: 0.03, high: 0.3}
  max_depth: {kind: integer, low: 2, high: 7}
  min_child_weight: {kind: log, low: 0.5, high: 10}
  subsample: {kind: float, low: 0.5, high: 1}
  colsample_bytree: {kind: float, low: 0.4, high: 1}
