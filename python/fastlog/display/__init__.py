"""Numbers, text and colours as people see them, for reports, plots and commands alike."""
