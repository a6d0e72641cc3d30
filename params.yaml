# Each names a file in conf/study.
studies: [bfrc, epoxy, sfrpc]
# Studies whose table is versioned, but not trained on.
data_only: [epoxy-interpolated]

# For every study; null keeps the study's own choice. For example:
#   dvc exp run -S tuner=genetic -S +set.tuner.budget=40
model: null
tuner: null
evaluation: null
set: {}
