# The default's members and more, on ten folds. It gains most where the tests are precise and the response is smooth.
defaults: [default, _self_]
folds: 10
members:
  lightgbm: {params: {n_estimators: 500, learning_rate: 0.04}}
  large_lightgbm: {params: {n_estimators: 1000, learning_rate: 0.04, num_leaves: 48}}
  gaussian_process: {params: {steps: 12, search_rows: 1500, centres: 2500}}
  log_process: {params: {steps: 12, search_rows: 1500, centres: 2500}}
  class_process: {params: {steps: 12, search_rows: 1500, centres: 2500}}
  power_law_forest: {params: {n_estimators: 120}}
  extra_trees: {params: {n_estimators: 160}}
  catboost: {params: {iterations: 500, learning_rate: 0.06}}
  regression_catboost:
    learner: catboost
    when: {task: regression, max_inputs: 100}
    params: {rsm: 0.5}
  direction_process:
    learner: gaussian_process
    when: {max_inputs: 100}
    params: {directions: 2, steps: 12, fold_steps: 3}
  log_direction_process:
    learner: gaussian_process
    encoding: {target: log}
    when: {max_rows: 3000, max_inputs: 100}
    params: {directions: 2, steps: 12, fold_steps: 3}
