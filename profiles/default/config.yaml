# Used whenever the root Snakefile runs.
rerun-incomplete: true  # after a kill, redo the jobs that were running
scheduler: greedy       # the default solver takes longer than most jobs
