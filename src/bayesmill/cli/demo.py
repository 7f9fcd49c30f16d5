"""`demo`."""

from typing import Annotated

from bayesmill.cli.declared import Option
from bayesmill.demo import SENTENCE, TEST, TRAIN, copy_sample
from bayesmill.errors import BayesmillError

_WORDS_SHOWN = 5


def demo(
    copy_to: Annotated[str | None, Option("Only copy the sample's train.tsv and test.tsv here.", "FOLDER")] = None,
    multi_label: Annotated[bool, Option("Copy reviews.jsonl instead, whose texts have several labels.")] = False,
) -> None:
    """Train, evaluate and classify, on a small Chinese sample."""
    if copy_to is not None:
        print(*copy_sample(copy_to, multi_label), sep="\n")
        return
    if multi_label:
        raise BayesmillError("--multi-label chooses the sample to copy: add --copy-to FOLDER")
    from bayesmill.api import demo
    from bayesmill.cli.evaluation_text import evaluation_text

    model, evaluation, explanation = demo.demo()
    words = [part.feature for part in explanation.contributions if part.weight > 0][:_WORDS_SHOWN]
    print(
        f"1. Trained on {model.class_documents.sum()} model-labelled Chinese sentences: "
        f"{len(model.labels)} topics, {len(model.weights.keys):,} features.",
        f"2. Evaluated on {evaluation.documents} others:",
        evaluation_text(evaluation),
        f"3. Classified a new sentence: {SENTENCE}\n"
        f"   {explanation.label}, with probability {explanation.probability:.1%}, mostly for {'、'.join(words)}",
        "To do the same yourself:\n"
        "   bayesmill demo --copy-to .\n"
        f"   bayesmill train {TRAIN.name} -o news.model\n"
        f"   bayesmill evaluate news.model {TEST.name} --html report.html\n"
        f"   bayesmill predict news.model --text {SENTENCE}",
        sep="\n\n",
    )
