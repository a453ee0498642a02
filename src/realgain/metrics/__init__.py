"""Metrics: a value, its leave-one-unit-out changes, and its value under any weights.

No metric knows a test.
"""
