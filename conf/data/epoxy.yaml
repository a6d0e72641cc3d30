# The 60 measurements of basalt-fibre epoxy: four fillers, three concentrations each, five temperatures.
generator: epoxy
options: {}
synthetic: false
credit: 'Measurements from Table 1 of "Machine Learning Approaches for Classification of Composite Materials".'
targets: [Filler]
group: ["Temperature (K)"]  # scores are those at a temperature that the model never saw
keep: ["Temperature (K)"]  # a lone group column would otherwise be no input
task: classification
