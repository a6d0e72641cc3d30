params: {alpha: 0.001}
space:
  alpha: {kind: log, low: 0.00001, high: 0.1}
  penalty: {kind: categorical, values: [l1, l2]}
