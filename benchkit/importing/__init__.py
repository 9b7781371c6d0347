"""Files become questions and responses. Nothing here writes to a study."""
