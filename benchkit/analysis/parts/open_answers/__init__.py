"""Open answers: their scores, and the test of their judge."""
