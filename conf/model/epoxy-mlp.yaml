# scikit-learn's network alone, for `tuner=hyperband`.
folds: 3
members:
  mlp:
    params: {layers: [64, 64, 64], batch_size: 128, epochs: 180}
    space:
      layers: {kind: categorical, values: [[32, 32], [64, 64], [64, 64, 64], [100, 100], [50, 100, 50, 50]]}
      learning_rate: {kind: log, low: 0.0005, high: 0.02}
      alpha: {kind: log, low: 0.000001, high: 0.01}
