params: {C: 3, gamma: scale, epsilon: 0.1}  # epsilon is for regression only
space:
  C: {kind: log, low: 0.1, high: 300}
  gamma: {kind: log, low: 0.003, high: 3}
