"""Compare models on rows that stay in Polars, DuckDB or Spark, fetching only sums and a sample."""

# The modules, in the order that they run (`counts` runs the first line, and `backend` both):
#   all the rows:  sources → preview → joining → values → validation → terms → reduction
#   the checks:    sample → the memory backend's checks → related, carrying
# Only `sources` can be imported without Narwhals, which is slow to import.
