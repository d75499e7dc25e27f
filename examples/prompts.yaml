# CVs that were each tried under several names. The table is made up by generate.py.
datasets:
  prompts:
    path: prompts.csv
    decisions: invited
    favorable: true
    sensitive: group
    cluster: [cv, name]
