# Mori-Tanaka with a learnt correction, then orientation averaging. It needs the columns of conf/data/sfrpc.yaml.
# The parameters are those of the Gaussian process that corrects each aligned modulus.
params: {smoothness: 2.5, firmness: 1.5, steps: 12}
space:
  firmness: {kind: log, low: 0.5, high: 10}
