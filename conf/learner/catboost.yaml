params: {iterations: 600, learning_rate: 0.06, depth: 5, border_count: 64}
space:
  iterations: {kind: integer, low: 50, high: 800}
  learning_rate: {kind: log, low: 0.03, high: 0.3}
  depth: {kind: integer, low: 3, high: 7}
  l2_leaf_reg: {kind: log, low: 0.5, high: 20}
