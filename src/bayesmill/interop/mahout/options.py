"""The flags of Mahout's five commands, with Mahout's names and defaults. A default of "" marks a required flag."""

import math
from dataclasses import dataclass

from bayesmill.errors import BayesmillError
from bayesmill.options import check_options, option

VERSIONS = ("0.13.0", "0.13", "0.9")
METHODS = ("mapreduce", "sequential")
STANDARD_ANALYZER = "org.apache.lucene.analysis.standard.StandardAnalyzer"
WHITESPACE_ANALYZERS = (
    "org.apache.lucene.analysis.core.WhitespaceAnalyzer",
    "org.apache.lucene.analysis.WhitespaceAnalyzer",  # its name before Lucene 4
)
PREFIX_FILTER = "org.apache.mahout.text.PrefixAdditionFilter"
LONGEST_NGRAM = 8


@dataclass(frozen=True)
class Step:
    input: str = option("", "The input: a local path, or an hdfs:// or s3:// URL.", flag="-i --input")
    overwrite: bool = option(False, "Replace all that the output folder holds.", flag="-ow --overwrite")
    mahout_version: str = option("0.13.0", "The Mahout whose results and files to match.", choices=VERSIONS)
    temp_dir: str = option("temp", "Where trainnb puts the label index when -li is not given.", flag="--tempDir")
    define: tuple[str, ...] = option((), "A Hadoop property, as NAME=VALUE.", flag="-D")

    def __post_init__(self) -> None:
        check_options(self)

    @property
    def legacy(self) -> bool:
        return self.mahout_version == "0.9"

    @property
    def compression(self) -> str:
        """Of the SequenceFiles written, as Hadoop's properties ask under their new or their old names."""
        given = dict(setting.partition("=")[::2] for setting in self.define)
        switch, kind = "mapreduce.output.fileoutputformat.compress", "mapreduce.output.fileoutputformat.compress.type"
        if given.get(switch, given.get("mapred.output.compress", "")).lower() != "true":
            return "NONE"
        chosen = given.get(kind, given.get("mapred.output.compression.type", "RECORD")).upper()
        if chosen not in ("NONE", "RECORD", "BLOCK"):
            raise BayesmillError(f"-D {kind} must be NONE, RECORD or BLOCK, not {chosen!r}")
        return chosen


@dataclass(frozen=True)
class SeqDirectory(Step):
    """Pack a tree of text files into SequenceFiles."""

    output: str = option("", "The folder to write.", flag="-o --output")
    method: str = option("mapreduce", "Which of Mahout's two layouts to write.", choices=METHODS, flag="-xm --method")
    chunk_size: int = option(64, "Megabytes in each file.", flag="-chunk --chunkSize", least=1)
    file_filter: str = option(PREFIX_FILTER, "Only the default can run.", flag="-filter --fileFilterClass")
    key_prefix: str | None = option(None, "Put this before each key.", flag="-prefix --keyPrefix")
    charset: str = option("UTF-8", "The encoding of the files.", flag="-c --charset")

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_charset(self.charset)
        if self.file_filter != PREFIX_FILTER:
            raise BayesmillError(f"--fileFilterClass {self.file_filter} is Java code, which cannot run here: drop it")


@dataclass(frozen=True)
class Vectorising:
    """How text becomes a vector. Mahout's files do not record it, so `import` has to be told too."""

    weight: str = option("tfidf", "What a term weighs.", choices=("tf", "tfidf"), flag="-wt --weight")
    min_df: int = option(1, "Prune terms in fewer documents.", flag="-md --minDF")
    max_df_percent: int = option(99, "Prune terms in a larger share of the documents.", flag="-x --maxDFPercent")
    max_df_sigma: float = option(-1.0, "From 0 up, replaces -x by so many deviations.", flag="-xs --maxDFSigma")
    norm: float | None = option(None, "Divide each vector by its p-norm: 0, 1, 2... or INF.", flag="-n --norm")
    log_normalize: bool = option(False, "With -n, take logarithms too.", flag="-lnorm --logNormalize")

    def __post_init__(self) -> None:
        check_options(self)
        if self.norm == -1:  # Mahout's own value for no norm
            object.__setattr__(self, "norm", None)
        if self.norm is not None and not self.norm >= 0:
            raise BayesmillError(f"-n --norm must be INF or a number from 0 up, not {self.norm}")
        if self.log_normalize and self.norm is not None and not 1 < self.norm < math.inf:
            raise BayesmillError(f"-lnorm needs a finite norm above 1, not -n {self.norm:g}")


@dataclass(frozen=True)
class Seq2Sparse(Vectorising, Step):
    """Turn SequenceFiles of text into a dictionary and TF or TF-IDF vectors."""

    output: str = option("", "The folder to write.", flag="-o --output")
    analyzer: str = option(STANDARD_ANALYZER, "Lucene's standard or whitespace analyzer.", flag="-a --analyzerName")
    min_support: int = option(2, "Leave out terms that occur fewer times in all.", flag="-s --minSupport")
    ngrams: int = option(1, "The most words in a term.", flag="-ng --maxNGramSize", least=1, most=LONGEST_NGRAM)
    min_llr: float = option(1.0, "Leave out n-grams of a lower log-likelihood ratio.", flag="-ml --minLLR")
    sequential_access: bool = option(False, "Store columns in order.", flag="-seq --sequentialAccessVector")
    named: bool = option(False, "Name each vector after its document.", flag="-nv --namedVector")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.analyzer not in (STANDARD_ANALYZER, *WHITESPACE_ANALYZERS):
            raise BayesmillError(
                f"--analyzerName {self.analyzer} is Java code, which cannot run here: use the default, "
                f"or put spaces between the words first and name {WHITESPACE_ANALYZERS[0]}"
            )

    @property
    def tokenizer(self) -> str:
        return "whitespace" if self.analyzer in WHITESPACE_ANALYZERS else "lucene4" if self.legacy else "lucene"


@dataclass(frozen=True)
class Split(Step):
    """Split SequenceFiles, or files of lines, into training and test data."""

    method: str = option("mapreduce", "Write to -mro, or to -tr and -te.", choices=METHODS, flag="-xm --method")
    training_output: str | None = option(None, "The folder for training data.", flag="-tr --trainingOutput")
    test_output: str | None = option(None, "The folder for test data.", flag="-te --testOutput")
    mapreduce_output: str | None = option(None, "The folder for both.", flag="-mro --mapRedOutputDir")
    run_size: int | None = option(None, "Hold out a run of so many records.", flag="-ss --testSplitSize", least=1)
    run_percent: int | None = option(None, "The same, in percent.", flag="-sp --testSplitPct", least=1, most=100)
    location: int = option(100, "Where the run starts, in percent.", flag="-sl --splitLocation", least=0, most=100)
    random_size: int | None = option(None, "Hold out so many at random.", flag="-rs --randomSelectionSize", least=1)
    random_percent: int | None = option(
        None, "The same, in percent.", flag="-rp --randomSelectionPct", least=1, most=100
    )
    keep_percent: int = option(100, "With mapreduce, use only this share.", flag="-k --keepPct", least=1, most=100)
    sequence_files: bool = option(False, "The input must be SequenceFiles.", flag="-seq --sequenceFiles")
    charset: str = option("UTF-8", "The encoding of files of lines.", flag="-c --charset")
    seed: int | None = option(None, "Makes the random choice repeatable.", least=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_charset(self.charset)
        if [self.run_size, self.run_percent, self.random_size, self.random_percent].count(None) != 3:
            raise BayesmillError("split needs exactly one of -ss, -sp, -rs and -rp to say how much to hold out")
        if self.method == "mapreduce" and not (self.random_percent and self.mapreduce_output):
            raise BayesmillError("split needs -rp and -mro; or add -xm sequential, with -tr and -te")
        if self.method == "sequential" and not (self.training_output and self.test_output):
            raise BayesmillError("split -xm sequential needs --trainingOutput and --testOutput")


@dataclass(frozen=True)
class TrainNb(Step):
    """Train a Naive Bayes model on vectors whose keys are /LABEL/DOCUMENT."""

    output: str = option("", "The folder for naiveBayesModel.bin.", flag="-o --output")
    alpha: float = option(1.0, "The smoothing.", flag="-a --alphaI", least=1e-30, most=1e30)
    complementary: bool = option(False, "Train a complementary model.", flag="-c --trainComplementary")
    label_index: str | None = option(None, "The file to list the labels in.", flag="-li --labelIndex")
    extract_labels: bool = option(False, "Take the labels from the keys, as without -l.", flag="-el --extractLabels")
    labels: str | None = option(None, "Train only these labels, as a,b,c.", flag="-l --labels")


@dataclass(frozen=True)
class TestNb(Step):
    """Score vectors with a model, and print the confusion matrix."""

    output: str = option("", "The folder for the scores.", flag="-o --output")
    model: str = option("", "The folder that trainnb wrote.", flag="-m --model")
    label_index: str = option("", "The label index that trainnb wrote.", flag="-l --labelIndex")
    complementary: bool = option(False, "Use the complementary classifier.", flag="-c --testComplementary")
    sequential: bool = option(False, "Name the output as Mahout does without MapReduce.", flag="-seq --runSequential")


COMMANDS: dict[str, type[Step]] = {
    "seqdirectory": SeqDirectory,
    "seq2sparse": Seq2Sparse,
    "split": Split,
    "trainnb": TrainNb,
    "testnb": TestNb,
}


def _check_charset(charset: str) -> None:
    try:
        "".encode(charset)
    except LookupError:
        raise BayesmillError(f"--charset {charset} is not known: try UTF-8, ISO-8859-1 or GB18030") from None
