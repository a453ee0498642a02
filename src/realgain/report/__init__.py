"""Everything that is displayed, made from the records alone.

`views` decides what a result says; `terminal`, `markdown`, `latex` and `page` only lay it out.
"""
