# Snakemake applies this profile to every run, beside any other that is named.

# The default scheduler takes longer to choose among these short jobs than they take to run.
scheduler: greedy

# Stamps decide what reruns (workflow/fairboot/pipeline/run.py). Dates are left on so that
# --forcerun reaches everything downstream.
rerun-triggers: [mtime]

# Outputs appear whole or not at all, so what a killed or failed job finished is worth keeping.
ignore-incomplete: true
keep-incomplete: true

# The workflow holds a lock of its own, which a killed run does not leave behind.
nolock: true
