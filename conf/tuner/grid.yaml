strategy: grid
budget: 24  # distinct candidates for each member, drawn from the grid; null for all of it
grid_points: 3  # on a range that lists no `values`
exhaustive: false  # true: every candidate on every fold at full size, and the best one wins outright
batch: 4  # candidates that are raced against the same best
