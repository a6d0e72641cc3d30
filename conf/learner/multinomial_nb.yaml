params: {alpha: 1.0}
space:
  alpha: {kind: log, low: 0.001, high: 10}
