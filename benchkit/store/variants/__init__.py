"""Variants of the questions: those of the user, the changed questions, and their checks."""
