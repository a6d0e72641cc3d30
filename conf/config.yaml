defaults:
  - _self_
  - data: table
  - model: default
  - tuner: none
  - evaluation: auto
  - engine: local
  - study: null

name: null  # of the registered model; by default the study's or the file's
seed: 0  # for learners, tuners and inner folds; assessment folds do not depend on it

explain:
  rows: 200  # at most so many training rows get SHAP values
  background: 16  # rows that stand for the table

tracking:
  trial_runs: false  # an MLflow child run for each tuning trial

gate:
  confidence: 0.9  # of the paired bootstrap
  effect: 0.02  # the least gain in loss that is worth a new champion
  margin: 0.2  # the most loss that a model of more data may add: 0.2 of the squared error is a tenth of the RMSE
  min_groups: 10  # fewer shared groups cannot tell two models apart
