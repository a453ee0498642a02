"""Holds the data to compare: rows in memory or in a database, or votes on which model won."""
