# Certified cut-offs beside ordinary post-processing, on the paper's two datasets.
learners: logreg
inputs: unaware
mitigations:
  - none
  - {method: equal_opportunity, fit_on: scores}
  - {method: certified, metric: true_positive_rate, tolerance: 0.1}
  - {name: certified at 20, method: certified, metric: true_positive_rate, tolerance: 0.2}
ratio_tolerance: 0
splits: 50
bootstrap: {resamples: 50}
