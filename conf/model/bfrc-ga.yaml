# The GA column of the impact paper's Table 2, on the target as it is. That suits a target of about 1, such as DIF.
defaults: [bfrc, _self_]

members:
  xgboost: &raw {encoding: {target: raw}}
  gradient_boosting: *raw
  random_forest: *raw
  svm: *raw
meta: *raw
