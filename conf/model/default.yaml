adaptive: true
folds: 5
time_limit: null
meta: null
members:
  ridge: {when: {task: regression}}
  logistic: {}
  xgboost: {}
  catboost: {}
  extra_trees: {}
  svm: {when: {max_rows: 3000}}
