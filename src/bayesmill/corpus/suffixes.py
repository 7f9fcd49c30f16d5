"""What the end of a file's name says of its format."""

COMPRESSED = (".gz", ".gzip", ".bz2", ".zst", ".zstd", ".xz", ".lz4", ".snappy", ".deflate")


def suffix_of(path: str) -> str:
    """The extension in lower case, not counting that of a compressor."""
    stem, dot, suffix = path.lower().rpartition(".")
    return suffix_of(stem) if dot + suffix in COMPRESSED else dot + suffix if dot else ""
