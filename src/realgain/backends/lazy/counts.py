"""Reduces rows in Polars, DuckDB or Spark to the counts and sums that statistical tests need."""

from dataclasses import replace

from realgain.analysis.analysis import Analysis
from realgain.auditing.findings import Findings
from realgain.backends.lazy import validation
from realgain.backends.lazy.exclusions import Exclusions
from realgain.backends.lazy.joining import join
from realgain.backends.lazy.preview import Preview
from realgain.backends.lazy.reduction import Reduction
from realgain.backends.lazy.values import distinct_values, scan_values
from realgain.data.description import described
from realgain.data.labels import refuse_text_among_numbers
from realgain.data.outputs import shared_outputs
from realgain.data.pairing import Pairing
from realgain.metrics.names import built_in
from realgain.options import Options


class Counts:
    """Reduces the rows in a query engine to the counts and sums that the statistical tests need.

    It first matches the models' rows by example, and checks them for faults such as repeated ids.
    """

    def __init__(self, seen: Preview, options: Options, *, all_pairs: bool) -> None:
        shared = shared_outputs(seen.parts, options)
        has_draws = "draws" in options.output_types
        joined = join(seen, shared, has_draws=has_draws)
        scan = scan_values(joined)
        validation.refuse_faults(joined, scan)
        thorough = "same-examples" in options.require
        self.one_in = validation.verify_ids(joined, scan.rows, thorough=thorough)
        self.examples = scan.rows
        usable = Exclusions(joined, scan, options)
        joined, scan = usable.joined, usable.scan
        self.joined = joined
        validation.refuse_blanks(joined, scan)
        self.missing = validation.count_missing(joined, scan, options.missing)
        for metric in filter(None, map(built_in, options.metric if has_draws else ())):
            validation.refuse_few_draws(joined, scan, metric.name)

        examples, models = distinct_values(joined, scan.values)
        pairing = Pairing("id" if joined.ids else "row", 0, draws=[] if has_draws else None)
        values = described(
            seen.sources, seen.parts, shared, pairing, examples, models, usable.notes
        )
        refuse_text_among_numbers(values, options)
        self.analysis = analysis = Analysis.of(values, Findings(), options, all_pairs=all_pairs)
        dropping = options.missing == "drop" and bool(self.missing.outputs)
        if self.missing.outputs and not dropping:
            failing = {key: replace(own, failing=scan.frame) for key, own in scan.values.items()}
            scan = replace(scan, values=failing)
        self.reduction = Reduction(analysis, joined, scan, dropping=dropping)
        self.scopes = self.reduction.scopes()
        has_classes = joined.label is not None and scan.values[joined.label].complete
        self.stray_classes = analysis.answers[0].stray_classes if has_classes else ()
