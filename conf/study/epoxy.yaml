# @package _global_
# Scored on measured rows at a new temperature: each training fold is interpolated after that temperature is left out.
defaults:
  - override /data: epoxy
  - override /model: epoxy

model:
  augment: class_splines
  augment_options:
    grid: ["Concentration (wt %)", "Temperature (K)"]
    value: "Thermal conductivity (W/m·K)"
    rows_per_class: 400  # the paper has 4014
evaluation:
  random_split_share: 0.3
