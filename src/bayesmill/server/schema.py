"""Requests and responses, as they are checked and as OpenAPI describes them."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from typing_extensions import TypedDict

from bayesmill.server.options import MAX_BODY_BYTES, MAX_EXPLAINED_CHARACTERS, MAX_TEXTS, MAX_TOP_K

# To measure a string Pydantic must encode it, so a limit also refuses lone surrogates.
Text = Annotated[str, Field(max_length=MAX_BODY_BYTES)]
Row = Annotated[dict[str, Any], Field(description="The model's text columns, by name. Other columns are ignored.")]


class PredictRequest(BaseModel):
    """One of `text`, `texts`, `row` and `rows`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "央行发布报告"}]})

    text: Text | None = None
    texts: list[Text] | None = Field(None, max_length=MAX_TEXTS, fail_fast=True)
    row: Row | None = None
    rows: list[Row] | None = Field(None, max_length=MAX_TEXTS, fail_fast=True)
    top_k: int | None = Field(None, ge=1, le=MAX_TOP_K, description="Also list this many labels, likeliest first.")
    min_probability: float | None = Field(
        None, ge=0, le=1, description="Under this, the label is null. It replaces the model's threshold or cut-offs."
    )

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.text, self.texts, self.row, self.rows).count(None) != 3:
            raise ValueError('give one of "text", "texts", "row" and "rows"')
        return self


class ExplainRequest(BaseModel):
    """Either `text` or `row`."""

    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"text": "央行发布报告"}]})

    text: str | None = Field(None, max_length=MAX_EXPLAINED_CHARACTERS)
    row: Row | None = None
    top_k: int = Field(5, ge=1, le=MAX_TOP_K, description="How many labels to list.")
    label: Text | None = Field(None, description="The label to explain. Default: the likeliest.")

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.text is None) == (self.row is None):
            raise ValueError('give either "text" or "row"')
        return self


class Candidate(TypedDict):
    label: str
    probability: float


class Prediction(TypedDict):
    """`known_share` is how much of the text's words and phrases the model knows."""

    label: str | None
    probability: float
    known_share: float
    top: NotRequired[list[Candidate]]


class MultiLabelPrediction(TypedDict):
    """The labels that a multi-label model gives, likeliest first."""

    labels: list[str]
    probabilities: list[float]
    known_share: float
    top: NotRequired[list[Candidate]]


class Predictions(TypedDict):
    predictions: list[Prediction | MultiLabelPrediction]


class Contribution(TypedDict):
    feature: str
    weight: float


class MarkedPiece(TypedDict):
    """A stretch of the text. Its weight runs from -1, strongly against the label, to 1, strongly for it."""

    text: str
    weight: float


class Explained(TypedDict):
    """`score` is ln(P(label) / P(rival)): `baseline` plus all contributions, of which the strongest are listed.

    A multi-label model has no rival, and `score` is the label's log odds. It adds the `labels` given, and the `cutoff`.
    """

    label: str
    probability: float
    known_share: float
    top: list[Candidate]
    rival: str | None
    score: float
    baseline: float
    contributions: list[Contribution]
    pieces: list[MarkedPiece]
    version: NotRequired[int]  # of the model that answered
    answered: NotRequired[bool]  # whether the text passes the threshold of a model that has one
    labels: NotRequired[list[str]]
    cutoff: NotRequired[float]
    class_names: NotRequired[dict[str, str]]  # of the labels above, if the training data named its numbers


class Health(TypedDict):
    """`version` counts the models served so far. `stale` means that the model file has changed and cannot be served."""

    status: Literal["ok", "stale"]
    version: int


class ServedModel(Health):
    """`name` and `modified` are those of the model's file. `text_columns` are what a `row` needs."""

    name: str
    modified: datetime
    label_count: int
    text_columns: list[str]


class Refusal(TypedDict):
    detail: str
