params:
  layers: [64, 64]       # the widths of the hidden layers
  epochs: 200            # at most
  learning_rate: 0.003   # Adam's
  batch_size: 64         # at first, and less on a small table; it doubles on each plateau
  patience: 20           # epochs without a gain that end the training; the best weights are kept
  validation_share: 0.1  # whole groups that judge the gain; on a small table the training loss does
  alpha: 0.0001          # the L2 penalty
space:
  layers: {kind: categorical, values: [[32], [64, 64], [128, 128], [64, 64, 64]]}
  learning_rate: {kind: log, low: 0.0005, high: 0.02}
  alpha: {kind: log, low: 0.000001, high: 1}
