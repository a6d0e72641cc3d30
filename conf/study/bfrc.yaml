# @package _global_
# On a synthetic table. Real tests in the same ten columns take its place with data.path=FILE.
defaults:
  - override /data: bfrc
  - override /model: bfrc
  - override /tuner: genetic

tuner:
  budget: 16
evaluation:
  random_split_share: 0.3
