# Approvals by race, raw and among applicants who are alike; and where race is estimated.
# The tables are made up by generate.py.
datasets:
  loans:
    path: loans.csv
    decisions: approved
    favorable: true
    sensitive: race
    control: [credit_score, debt_to_income, purpose]
  estimated:
    path: estimated.csv
    decisions: approved
    favorable: true
    probability: {White: white, Black: black, Hispanic: hispanic}
