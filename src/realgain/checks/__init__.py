"""Checks the data and results for problems, such as leaked rows, for the report's checklist.

Each check gives its evidence or says "unchecked". A warning comes with a remedy.
"""
