# A risk score by sex, over patients. The table is made up by generate.py.
datasets:
  visits:
    path: visits.csv
    score: risk
    threshold: 0.2
    label: readmitted
    assistive: true  # a high risk brings care
    sensitive: sex
    cluster: patient
