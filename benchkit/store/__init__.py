"""The study file. All SQL is in this package."""

from benchkit.store.database import Database, open_database

__all__ = ["Database", "open_database"]
