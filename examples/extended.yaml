# The paper's open questions: other learners, other mitigations, other metrics.
learners: [logreg_l2, random_forest, gradient_boosting]
mitigations:
  - none
  - reweighing
  - correlation_remover
  - {method: exponentiated_gradient, constraint: demographic_parity}
  - {method: exponentiated_gradient, constraint: equal_opportunity}
  - {method: exponentiated_gradient, constraint: equalized_odds}
  - equal_opportunity
  - equalized_odds
  - demographic_parity
  - {method: equal_opportunity, fit_on: scores}
  - {method: equalized_odds, fit_on: scores}
  - {method: demographic_parity, fit_on: scores}
inputs: [aware]
fairness_metrics: [degree_of_fairness, demographic_parity, equalized_odds, predictive_parity,
                   consistency, generalized_entropy, flip_rate]
score_metrics: [roc_auc, brier_score]
