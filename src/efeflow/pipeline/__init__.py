"""Config, table I/O, provenance, the steps that rules call, and the command line."""
