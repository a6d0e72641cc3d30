params: {n_neighbors: 5, weights: distance}
space:
  n_neighbors: {kind: integer, low: 1, high: 15}
  weights: {kind: categorical, values: [uniform, distance]}
