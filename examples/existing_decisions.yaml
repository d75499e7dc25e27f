# No training: the COMPAS tool's own scores, at two thresholds.
datasets:
  compas_tool:
    path: ../resources/compas.csv
    label: {column: two_year_recid, favorable: false}
    sensitive:
      race: {reference: Caucasian}
      age: {cuts: [25, 45]}
    decisions:
      high_risk: {score: decile_score, threshold: 8}
      medium_or_high_risk: {score: decile_score, threshold: 5}
fairness_metrics: [false_positive_rate_difference]
score_metrics: [roc_auc]
