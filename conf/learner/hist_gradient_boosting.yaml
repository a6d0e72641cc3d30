params: {max_iter: 200, learning_rate: 0.08, max_leaf_nodes: 15}
space:
  max_iter: {kind: integer, low: 30, high: 300}
  learning_rate: {kind: log, low: 0.03, high: 0.3}
  max_leaf_nodes: {kind: integer, low: 4, high: 40}
  min_samples_leaf: {kind: integer, low: 2, high: 20}
  l2_regularization: {kind: log, low: 0.01, high: 10}
