# Untrained: Mori-Tanaka, then orientation averaging. It needs the columns of conf/data/sfrpc.yaml.
params: {}
space: {}
