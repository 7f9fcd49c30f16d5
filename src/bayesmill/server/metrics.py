"""What /metrics counts, and its answer in Prometheus's text format."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from bayesmill.kernel import Float64Array
from bayesmill.server.counters import Counters, totals
from bayesmill.server.options import MAX_COUNTED_LABELS

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_ROUTES = frozenset({"/predict", "/explain", "/model", "/healthz", "/metrics"})  # a client must not add series
# A histogram's row has a count for each of its bounds, one for all above them, and the sum.
_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)
_SHARES = (0.0, 0.1, 0.25, 0.5, 0.75, 0.9)
_Rows = dict[tuple[Any, ...], Float64Array]


class Metrics:
    """One worker's counts, to be added to from its event loop."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._counters = folder, Counters(folder)
        self._rows = self._counters.rows
        self._shares = self._counters.add_row(("known_share",), len(_SHARES) + 2)
        self._unanswered = self._counters.add_row(("unanswered",), 1)
        self._labels = 0

    def close(self) -> None:
        self._counters.close()

    def count_request(self, path: str, status: int, seconds: float) -> None:
        key = "request", path if path in _ROUTES else "other", status
        row = self._rows.get(key) or self._counters.add_row(key, len(_SECONDS) + 2)
        row[bisect_left(_SECONDS, seconds)] += 1
        row[-1] += seconds

    def count_refusal(self, status: int) -> None:
        """A request that was turned away before it had arrived, and so has no route or duration."""
        key = "refusal", "other", status
        (self._rows.get(key) or self._counters.add_row(key, 1))[0] += 1

    def count_predictions(self, answer: Any) -> None:
        """Any answer of /predict."""
        for prediction in answer.get("predictions", (answer,)):
            share, label = prediction["known_share"], prediction.get("label")
            self._shares[bisect_left(_SHARES, share)] += 1
            self._shares[-1] += share
            labels = prediction.get("labels", ()) if label is None else (label,)
            if not labels:
                self._unanswered[0] += 1
            for label in labels:
                (self._rows.get(("label", label)) or self._new_label(label))[0] += 1

    def _new_label(self, label: str) -> "memoryview[float]":
        self._labels += 1
        key = "label", label if self._labels <= MAX_COUNTED_LABELS else ""
        return self._rows.get(key) or self._counters.add_row(key, 1)

    def exposition(self, version: int, is_stale: bool) -> bytes:
        """The counts of all workers. Any thread may ask."""
        rows: dict[str, _Rows] = defaultdict(dict)
        for (kind, *key), row in sorted(totals(self._folder).items()):
            rows[kind][tuple(key)] = row
        families = [
            *_requests(rows["request"], rows["refusal"]),
            *_predictions(rows["known_share"][()], rows["unanswered"][()].item(), rows["label"]),
            GaugeMetricFamily("bayesmill_model_version", "Models served so far.", version),
            GaugeMetricFamily("bayesmill_model_stale", "1 while the model file cannot be served.", is_stale),
        ]
        return generate_latest(SimpleNamespace(collect=lambda: families))


def _requests(timed: _Rows, refused: _Rows) -> Iterable[Metric]:
    counts = Counter({key: int(row.item()) for key, row in refused.items()})
    by_route: dict[str, Float64Array] = {}
    for (route, status), row in timed.items():
        counts[route, status] += int(row[:-1].sum())
        by_route[route] = by_route.get(route, 0) + row
    requests = CounterMetricFamily("bayesmill_requests", "Requests answered.", labels=["route", "status"])
    for (route, status), count in counts.items():
        requests.add_metric([route, str(status)], count)
    durations = HistogramMetricFamily(
        "bayesmill_request_duration_seconds", "From a request's headers to its answer.", labels=["route"]
    )
    for route, row in by_route.items():
        durations.add_metric([route], _buckets(_SECONDS, row), row[-1])
    return requests, durations


def _predictions(shares: Float64Array, unanswered: float, by_label: _Rows) -> Iterator[Metric]:
    yield CounterMetricFamily("bayesmill_texts", "Texts that /predict classified.", shares[:-1].sum())
    yield CounterMetricFamily("bayesmill_unanswered_texts", "Texts that got no label.", unanswered)
    yield CounterMetricFamily("bayesmill_unknown_texts", "Texts with no word that the model knows.", shares[0])
    yield HistogramMetricFamily(
        "bayesmill_known_share", "How much of a text the model knows.", _buckets(_SHARES, shares), shares[-1]
    )
    labels = CounterMetricFamily("bayesmill_labels", "Texts that got each label.", labels=["label"])
    for key, row in by_label.items():
        labels.add_metric(key, row.item())
    yield labels


def _buckets(bounds: Sequence[float], row: Float64Array) -> list[tuple[str, float]]:
    return list(zip(map(floatToGoString, (*bounds, np.inf)), row[:-1].cumsum().tolist(), strict=True))
