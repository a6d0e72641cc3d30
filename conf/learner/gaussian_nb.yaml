params: {var_smoothing: 0.001}
space:
  var_smoothing: {kind: log, low: 0.000000001, high: 0.1}
