"""The sources study: labels, reliabilities and what to ask next, from a table of unreliable reports."""
