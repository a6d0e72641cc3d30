defaults: [auto, _self_]

scheme: holdout
