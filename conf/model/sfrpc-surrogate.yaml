# Learns only Mori-Tanaka's error in the five aligned moduli, and averages over the orientations exactly.
folds: 5
derived_outputs: engineering_constants
members:
  surrogate: {}
  mori_tanaka: {stacked: false}
