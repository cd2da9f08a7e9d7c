# snakemake --profile profiles/slurm, or efeflow run --profile profiles/slurm
# The rules state their own memory, time, threads and GPUs.
executor: slurm
jobs: 50
retries: 2        # each retry doubles the job's memory and time
local-cores: 2    # for the tiny steps and downloads that stay on the submit host
latency-wait: 60  # seconds for a shared file system to show a finished job's files
keep-going: true
slurm-init-seconds-before-status-checks: 10

# Set what your site requires:
# default-resources:
#   slurm_partition: normal
#   slurm_account: my_account
# slurm-status-command: squeue  # where there is no accounting database for sacct
