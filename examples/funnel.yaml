# A hiring funnel, stage by stage. The table is made up by generate.py.
datasets:
  funnel:
    path: funnel.csv
    stage: [screened, interviewed, offered]
    count: people
    favorable: true
    sensitive: sex
