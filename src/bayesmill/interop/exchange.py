"""`export` and `import`, from file to file. Each imports only its own format's code, since start-up is most of it."""

from bayesmill.corpus import protect_inputs, write_aside
from bayesmill.corpus.storage import protect_other_files
from bayesmill.errors import BayesmillError, import_extra
from bayesmill.interop.options import ImportOptions
from bayesmill.interop.paths import parts_of
from bayesmill.model import Model
from bayesmill.model.file import load_model, model_output
from bayesmill.progress import note


def export_model(model: str | Model, output: str, format: str | None = None) -> None:
    """Without a `format`, an output that ends in .onnx is ONNX, and any other is a text model."""
    writers = {"onnx": _export_onnx, "text": _export_text}
    if (format := format or ("onnx" if output.lower().endswith(".onnx") else "text")) not in writers:
        raise BayesmillError(f"the format must be {' or '.join(writers)}, not {format!r}")
    if isinstance(model, Model):
        writers[format](model, "this classifier", output)
    else:
        protect_inputs(output, [model])
        writers[format](load_model(model, mapped=False), model, output)


def _export_onnx(model: Model, name: str, output: str) -> None:
    import_extra("onnx", "onnx")
    from bayesmill.interop.onnx.export import onnx_bytes

    protect_other_files(output, "an ONNX model", rb"\x08[\x03-\x1f]")  # its first field is the format's version
    with write_aside(output) as file:
        size = file.write(onnx_bytes(model, name))
    note(f"Wrote {output}: {len(model.labels):,} labels, {len(model.weights.keys):,} features, {size / 1e6:,.1f} MB.")


def _export_text(model: Model, name: str, output: str) -> None:
    from bayesmill.interop.text_export import write_text_model

    protect_other_files(output, "a text model", rb"[^\t\n]*\t[^\t\n]*\t-?(\d+\.\d|inf)")
    with write_aside(output) as file:
        write_text_model(model, name, file)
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
