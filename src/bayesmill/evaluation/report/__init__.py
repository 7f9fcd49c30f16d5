"""One self-contained HTML page about an evaluation."""

from bayesmill.evaluation.report.evidence import Evidence
from bayesmill.evaluation.report.page import render_report

__all__ = ["Evidence", "render_report"]
