# Is there a less discriminatory model? Each feature is left out in turn.
datasets:
  loans:
    path: loans.csv
    label: {column: approved, favorable: true}
    sensitive: race
learners: logreg
inputs: unaware
mitigations: [none, leave_out]
gate_metrics: true_positive_rate
cross_fit: 5
