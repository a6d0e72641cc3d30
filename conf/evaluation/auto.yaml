scheme: auto  # nested cross-validation, or a hold-out on a large table
folds: 5
holdout_share: 0.2
holdout_from_rows: 5000
find_groups: true  # false: only named groups and identical rows are kept together
random_split: true  # also give the score that papers print
random_split_share: null  # a single split of this share for that score; by default the same scheme as above
learning_curve: false
