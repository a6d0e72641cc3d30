# The epoxy paper's 16,056 rows: points on a spline through each filler's 15 measurements.
# A score on them tells how well a model recalls that spline, not how it does on a new measurement.
generator: epoxy-interpolated
options:
  seed: 0
  rows_per_class: 4014
synthetic: true
credit: 'Interpolated between the measurements in Table 1 of "Machine Learning Approaches for Classification of Composite Materials".'
targets: [Filler]
group: []
task: classification
