# A pay gap in percent, raw and in like jobs. The table is made up by generate.py.
datasets:
  salaries:
    path: salaries.csv
    value: pay
    log: true
    favorable: true
    sensitive: sex
    control: [grade, unit, years]
    value_tolerance: 5%
