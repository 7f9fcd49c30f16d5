"""`export` and `import`, from file to file. Each imports only its own format's code, since start-up is most of it."""

from bayesmill.corpus import protect_inputs, write_aside
from bayesmill.corpus.storage import protect_other_files
from bayesmill.interop.options import ImportOptions
from bayesmill.interop.paths import parts_of
from bayesmill.model import Model
from bayesmill.model.file import load_model, model_output
from bayesmill.progress import note


def export_model(path: str, output: str) -> None:
    from bayesmill.interop.text_export import write_text_model

    protect_inputs(output, [path])
    protect_other_files(output, "a text model", rb"[^\t\n]*\t[^\t\n]*\t-?(\d+\.\d|inf)")
    model = load_model(path, mapped=False)
    with write_aside(output) as file:
        write_text_model(model, path, file)
    note(f"Wrote {len(model.weights.keys):,} words for each of {len(model.labels):,} labels to {output}.")
    if (tokenizer := model.analyzer.tokenizer) != "whitespace":
        note(f"They were cut and folded by --tokenizer {tokenizer}: whatever reads the file must do the same to texts.")


def import_model(path: str, output: str, options: ImportOptions) -> Model:
    if options.format == "mahout":
        from bayesmill.interop.mahout.importer import Sources, import_mahout

        sources = Sources.of(path, options)
        protect_inputs(output, sources.files())
        with model_output(output) as save:
            return save(import_mahout(sources, options))
    from bayesmill.interop.text_import import import_text

    protect_inputs(output, parts_of(path))
    with model_output(output) as save:
        if options.tokenizer is None:
            note("The model will split texts at white space only; --tokenizer unicode or jieba reads raw text.")
        return save(import_text(path, options.tokenizer or "whitespace", options.encoding))
