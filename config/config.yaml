# efeflow's defaults. Put only what you change in a file of your own, and pass it with --configfile.
# Setting a study's section, or a named entry, to null switches it off.

statistics:
  bootstrap_resamples: 5000   # behind each interval
  confidence: 0.95
  bootstrap_seed: 42          # summaries and primary contrasts
  exploratory_seed: 314159    # exploratory analyses
  sign_flip_resamples: 10000  # behind each p-value
  sign_flip_seed: 2718
