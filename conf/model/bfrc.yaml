# The impact paper's stack, for any table: three tree ensembles under an SVR, and an SVR alone beside them.
# It starts from the GA column of the paper's Table 2, and a tuner searches every parameter of that table.
# The target is standardised, so its unit does not matter; bfrc-ga and bfrc-grid leave it as the paper does.
folds: 5
members:
  xgboost:
    inherit: false
    encoding: &robust {scaling: robust}
    params: {n_estimators: 223, learning_rate: 0.41, max_depth: 2, min_child_weight: 10, gamma: 0.07, subsample: 0.95, colsample_bytree: 0.98}
    space:
      n_estimators: {kind: integer, low: 50, high: 300}
      learning_rate: {kind: log, low: 0.05, high: 0.6}
      max_depth: {kind: integer, low: 2, high: 9}
      min_child_weight: {kind: integer, low: 1, high: 10}
      gamma: {kind: log, low: 0.001, high: 1}
      subsample: {kind: float, low: 0.5, high: 1}
      colsample_bytree: {kind: float, low: 0.5, high: 1}
  gradient_boosting:
    inherit: false
    encoding: *robust
    params: {n_estimators: 230, learning_rate: 0.53, max_depth: 9, min_samples_leaf: 10, alpha: 0.79, subsample: 0.71}
    space:
      n_estimators: {kind: integer, low: 50, high: 300}
      learning_rate: {kind: log, low: 0.05, high: 0.6}
      max_depth: {kind: integer, low: 2, high: 9}
      min_samples_leaf: {kind: integer, low: 1, high: 10}
      alpha: {kind: float, low: 0.5, high: 0.99}  # the paper tunes it, but it has no effect under squared error
      subsample: {kind: float, low: 0.5, high: 1}
  random_forest:
    inherit: false
    encoding: *robust
    params: {n_estimators: 103, max_depth: 8}
    space:
      n_estimators: {kind: integer, low: 50, high: 150}
      max_depth: {kind: integer, low: 3, high: 16}
  svm:
    stacked: false
    inherit: false
    encoding: *robust
    params: &svr {C: 178.73, gamma: 0.1}
    space: &svr_space
      C: {kind: log, low: 0.3, high: 200}
      gamma: {kind: log, low: 0.003, high: 1}
meta:
  learner: svm
  inherit: false
  encoding: *robust
  params: *svr
  space: *svr_space
