# The smallest whole stack: for trying a set-up out, not for results.
adaptive: true
folds: 3
members:
  ridge: {when: {task: regression}}
  logistic: {}
  lightgbm:
    params: {n_estimators: 40, learning_rate: 0.15, num_leaves: 8}
    space:
      n_estimators: {kind: integer, low: 10, high: 60}
      learning_rate: {kind: log, low: 0.05, high: 0.4}
      num_leaves: {kind: integer, low: 3, high: 12}
