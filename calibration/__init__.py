"""Simulations that count how often realgain is wrong when the truth is known."""
