defaults: [auto, _self_]

scheme: nested
