path: null  # from the project's root
read: {sheet: null, header_row: null, encoding: null, decimal: null, missing: []}
targets: []
inputs: []  # by default every other column that the audit keeps
drop: []
keep: []  # inputs, whatever the audit says
group: []  # rows alike in these are one material; by default the audit looks for such rows
categories: []  # labels that look like numbers
task: null  # regression or classification; by default the audit decides
where: []  # tests that a row must pass, such as "Age >= 7"
derived: []  # such as {name: W/C, formula: Water / Cement}
log_target: false
increasing: []  # inputs with which the target must not fall
decreasing: []
synthetic: false
credit: ""
