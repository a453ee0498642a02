"""Every benchmark in turn, as Markdown tables."""

from benchmarks import duplicates, parquet, speed

for benchmark in (speed, duplicates, parquet):
    benchmark.main()
    print()
