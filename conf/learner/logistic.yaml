params: {C: 1.0, max_iter: 500}
space:
  C: {kind: log, low: 0.01, high: 1000}
