"""From files to results: one at a time, as the commands do, or many at once."""

from wavelens.batch.runner import Entry, Report, run_batch

__all__ = ["Entry", "Report", "run_batch"]
