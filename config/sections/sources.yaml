sources:                       # one entry for each table of unreliable reports
  example:                     # generated data; `example: null` drops it
    reports: bundled:sources/reports.csv   # item, source, report
    truth: bundled:sources/truth.csv       # item, truth; may be partial or left out
    # columns: {item: photo, source: worker, report: answer, truth: gold, time: submitted}
    # classes: [fox, badger, marten]       # by default, the labels that sources gave
    prices: {report: 1.0, error: 500.0}
    labelled_fraction: 0.3     # of the gold labels, in each split; the rest are scored
    # seeds: 20                # splits; by default fewer for very large tables
    monitoring: {alpha: 0.05, rehearsals: 100}
