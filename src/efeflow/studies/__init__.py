"""The meta-pragmatic studies, and the same analyses on users' models and reports."""
