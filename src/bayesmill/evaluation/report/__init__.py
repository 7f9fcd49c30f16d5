"""One self-contained HTML page about an evaluation."""

from bayesmill.evaluation.report.evidence import Evidence
from bayesmill.evaluation.report.ids import find_records
from bayesmill.evaluation.report.page import render_report

__all__ = ["Evidence", "find_records", "render_report"]
