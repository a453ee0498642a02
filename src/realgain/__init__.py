"""Is this model really better than that one, or is the gap noise?"""
