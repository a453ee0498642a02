"""Holds the data for a comparison: rows in memory or in a query engine, or head-to-head votes."""
