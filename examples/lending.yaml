# Approvals by race, raw and among applicants who are alike. The table is made up by generate.py.
datasets:
  loans:
    path: loans.csv
    decisions: approved
    favorable: true
    sensitive: race
    control: [credit_score, debt_to_income, purpose]
