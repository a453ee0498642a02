"""Decides whether a result can be trusted, and whether it meets a goal such as `recall>=0.7`."""
