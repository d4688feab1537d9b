"""The theses' tables: which jobs each needs, and how it is laid out."""
