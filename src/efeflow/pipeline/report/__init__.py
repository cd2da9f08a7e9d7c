"""The HTML report and the table exports."""
