# COMPAS without `priors_count`, which gives figures close to the paper's Table 1.
datasets:
  compas:
    path: ../resources/compas.csv
    keep: {race: [African-American, Caucasian]}
    label: {column: two_year_recid, positive: 1, favorable: false}
    sensitive:
      race: {protected: African-American}
    features: [age, sex, race, juv_fel_count, juv_misd_count, juv_other_count, c_charge_degree]
    test_size: 1150
