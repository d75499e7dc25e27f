# A scan of COMPAS, and a monitor of a table that is made up by generate.py.
datasets:
  compas:
    path: ../resources/compas.csv
    label: {column: two_year_recid, favorable: false}
    score: decile_score
    threshold: 5
    sensitive: sex
    scan: {over: [race, sex, age, c_charge_degree], metric: false_positive_rate}
  approvals:
    path: approvals.csv  # or a folder, with a file for each period
    decisions: approved
    favorable: true
    count: people
    sensitive: sex
    monitor: {time: month}
