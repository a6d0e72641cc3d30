# The epoxy paper's twelve classifiers at its settings; the seven best are stacked, and the rest stand beside them.
# The paper does not list its grids. These are for `tuner=grid`, and each holds the paper's choice.
folds: 5
members:
  extra_trees:
    inherit: false
    params: {n_estimators: 100, max_depth: null, min_samples_split: 5, min_samples_leaf: 1, criterion: gini, bootstrap: false}
    space:
      max_depth: {kind: categorical, values: [null, 20]}
      min_samples_split: {kind: categorical, values: [2, 5, 10]}
  xgboost:
    inherit: false
    params: {n_estimators: 200, max_depth: 4, learning_rate: 0.2}
    space:
      n_estimators: {kind: categorical, values: [100, 200]}
      max_depth: {kind: categorical, values: [4, 6]}
      learning_rate: {kind: categorical, values: [0.1, 0.2]}
  catboost:
    inherit: false
    params: {iterations: 200, depth: 5, learning_rate: 0.2}
    space:
      iterations: {kind: categorical, values: [100, 200]}
      depth: {kind: categorical, values: [3, 5]}
      learning_rate: {kind: categorical, values: [0.1, 0.2]}
  hist_gradient_boosting:
    inherit: false
    params: {max_iter: 100, learning_rate: 0.1, max_depth: 10, min_samples_leaf: 2, l2_regularization: 0.0}
    space:
      max_iter: {kind: categorical, values: [50, 100]}
      max_depth: {kind: categorical, values: [5, 10]}
      min_samples_leaf: {kind: categorical, values: [2, 10]}
  svm:
    inherit: false
    params: {C: 100, gamma: scale}
    space:
      C: {kind: categorical, values: [10, 100]}
      gamma: {kind: categorical, values: [scale, 0.1]}
  knn:
    params: {n_neighbors: 3, weights: uniform}
    space:
      n_neighbors: {kind: categorical, values: [3, 5, 7]}
      weights: {kind: categorical, values: [uniform, distance]}
  mlp:  # smaller than the paper's network, which is model=epoxy-network; model=epoxy-mlp searches its shape
    params: {layers: [64, 64, 64], batch_size: 128}
    space: {}
  logistic:
    stacked: false
    params: {C: 1000, solver: lbfgs}
    space:
      C: {kind: categorical, values: [1, 10, 100, 1000]}
  sgd:
    stacked: false
    calibrate: true
    params: {alpha: 0.001, loss: hinge, penalty: l1}
    space:
      alpha: {kind: categorical, values: [0.0001, 0.001, 0.01]}
      penalty: {kind: categorical, values: [l1, l2]}
  ridge:
    stacked: false
    calibrate: true
    params: {alpha: 0.1}
    space:
      alpha: {kind: categorical, values: [0.1, 1, 10]}
  gaussian_nb:
    stacked: false
    calibrate: true
    params: {var_smoothing: 0.000000001}
    space:
      var_smoothing: {kind: categorical, values: [0.000000001, 0.000001, 0.001]}
  multinomial_nb:
    stacked: false
    calibrate: true
    params: {alpha: 0.001}
    space:
      alpha: {kind: categorical, values: [0.001, 0.1, 1]}
