"""From logs to results: selection, intake, turn analysis, pricing and workers."""
