# Accuracy against fairness along a parameter: results/figures/*.sweep.png and tables/sweeps.csv.
learners: [logreg]
inputs: [unaware]
cross_fit: 5
mitigations:
  - none
  - equal_opportunity
  - {method: exponentiated_gradient, sweep: {eps: [0.01, 0.05, 0.1]}}
  - {method: correlation_remover, sweep: {alpha: [0.25, 0.5, 0.75, 1]}}
