"""The default method's training time on the larger real corpora, beside the most accurate peer on each."""

from dataclasses import replace

import numpy as np

from benchmarks.harness import Bench

# The peer with the best figure for each corpus of 5 MB or more.
PEERS = {
    "sogou": "bigrams",
    "20news": "bigrams",
    "weibo_topics": "trigrams",
    "nsmc": "trigrams",
    "reddit_titles200": "bigrams",
    "poetry_author": "plt",
    "reddit_titles": "fasttext",
}
PATIENCE = 12  # a peer is stopped once it has run this many times as long as we did


def run(bench: Bench) -> None:
    ratios = []
    for name, kind in PEERS.items():
        ours = bench.ours("train", bench.corpus(name), "-o", bench.scratch / "model")
        peer = bench.peer(kind, "ngram_pipelines", kind, bench.corpus(name), limit=PATIENCE * ours.seconds)
        bench.report.race(name, ours, replace(peer, name=f"{kind} (stopped)") if peer and peer.stopped else peer, 4)
        ratios += [peer.seconds / ours.seconds] if peer else []
    if ratios:
        bench.report.figure("geometric mean", float(np.exp(np.log(ratios).mean())), "x", at_least=10)
