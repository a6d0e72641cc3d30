# The grid-search column of the impact paper's Table 2. Its min_samples_leaf of 0 is invalid, so that is 1 here.
defaults: [bfrc-ga, _self_]

members:
  xgboost:
    params: {n_estimators: 100, learning_rate: 0.1, max_depth: 3, min_child_weight: 1, gamma: 1, subsample: 1, colsample_bytree: 1}
  gradient_boosting:
    params: {n_estimators: 100, learning_rate: 0.15, max_depth: 2, min_samples_leaf: 1, alpha: 0.9, subsample: 1.0}
  random_forest:
    params: {n_estimators: 100, max_depth: 6}
  svm: &svr
    params: {C: 10, gamma: 0.1}
meta: *svr
