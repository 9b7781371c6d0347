"""Open answers, scored by criteria that a judge model or physicians mark."""
