# @package _global_
# The epoxy paper's own protocol: a 70/30 split of 16,056 interpolated rows. It scores the recall of a spline.
defaults:
  - override /data: epoxy-interpolated
  - override /model: epoxy
  - override /evaluation: random

evaluation:
  random_split: false  # the headline is one already
