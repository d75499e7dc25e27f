# The paper's study. A config of your own replaces `datasets`; keys that it omits keep these
# values. docs/configuration.md lists every key.
seed: 0

datasets:
  compas:
    path: resources/compas.csv
    keep: {race: [African-American, Caucasian]}
    label: {column: two_year_recid, positive: 1, favorable: false}  # reoffending is adverse
    sensitive:
      race: {protected: African-American}
    features:
      [age, sex, race, priors_count, juv_fel_count, juv_misd_count, juv_other_count, c_charge_degree]
    test_size: 1150
  sgc:
    path: resources/south_german_credit.csv
    label: {column: credit_risk, positive: good, favorable: true}
    sensitive:
      age: {protected: {max: 25}}
    test_size: 400

# 2 learners × 2 input sets × 3 mitigations: 12 models a dataset.
learners: [logreg, logreg_l2]
inputs: [unaware, aware]  # without and with the sensitive columns
mitigations: [none, equal_opportunity, equalized_odds]

splits: 1
bootstrap: {resamples: 800}
ftest: {alphas: [0.05, 0.025, 0.001]}
