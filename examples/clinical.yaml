# A risk score's AUC and calibration by sex, over patients. The table is made up by generate.py.
datasets:
  visits:
    path: visits.csv
    score: risk
    label: readmitted
    assistive: true  # a high risk brings care
    sensitive: sex
    cluster: patient
