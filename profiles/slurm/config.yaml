# snakemake --profile profiles/slurm      or      fairboot run CONFIG --profile slurm
# Name your site's account and partition with
#   --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 50
cores: 1  # in one submission, whose jobs the plugin runs one after another
local-cores: 2
retries: 2  # each with twice the memory and time
latency-wait: 30

# One submission takes longer to start than dozens of these jobs take to run. The rules that are
# not named here are light, and stay on the machine that submits.
groups:
  prepare_data: data
  split_rows: data
  find_neighbours: data
  count_part: data
  join_parts: data
  train_model: models
  crossfit_model: models
  train_mitigated: models
  certify_model: models
  postprocess_model: models
  adopt_decisions: models
  bootstrap_shard: models
  bootstrap_rows: models
  aggregate_model: models
  export_resamples: models
  export_predictions: models
  save_model: models
  scan_model: models
  examine_numbers: models
  monitor_model: models
  compare_models: comparisons
# How many independent pieces share a submission. A piece of `models` is one trained model with
# all that follows from it.
group-components:
  data: 8
  models: 2
  comparisons: 8

slurm-init-seconds-before-status-checks: 5
