"""Write src/bayesmill/text/variants.txt from the character tables of OpenCC: `pip install opencc` first.

Saved models do not depend on it, since each stores the pairs that it uses.
"""

import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import opencc

FIRST_HAN, LAST_HAN = "\u3400", "\u9fff"  # as in text/variants.py
HEADER = f"""\
# A simplified character, then a traditional form of it, which may be itself. Regional forms are listed both ways round.
# Rearranged by scripts/build_variants_table.py from the character tables of OpenCC {version("opencc")}.
# Copyright Carbo Kuo and OpenCC's contributors, https://github.com/BYVoid/OpenCC. Licence: LICENSE-OpenCC (Apache-2.0).
"""


def pairs_of(table: str) -> set[tuple[str, str]]:
    root = Path(opencc.__file__).with_name("clib")
    with tempfile.TemporaryDirectory() as folder:
        source, text = root / f"share/opencc/{table}.ocd2", Path(folder, table)
        subprocess.run([root / "bin/opencc_dict", "-i", source, "-o", text, "-f", "ocd2", "-t", "text"], check=True)
        lines = [line.split() for line in text.read_text("utf-8").splitlines() if line and line[0] != "#"]
    return {(key, value) for key, *values in lines for value in values}


def main() -> None:
    to_traditional, to_simplified = pairs_of("STCharacters"), pairs_of("TSCharacters")
    pairs = to_traditional | {(simple, old) for old, simple in to_simplified}
    # What a table does not convert is at home in both scripts.
    shared = {simple for simple, _ in pairs} - dict(to_traditional).keys()
    shared |= {old for _, old in pairs} - dict(to_simplified).keys()
    pairs |= {(character, character) for character in shared}
    regional = {(standard, local) for standard, local in pairs_of("TWVariants") | pairs_of("HKVariants")}
    pairs |= {(simple, local) for simple, old in pairs for standard, local in regional if old == standard}
    pairs |= regional | {(local, standard) for standard, local in regional}
    lines = ["".join(pair) + "\n" for pair in sorted(pairs) if min(pair) >= FIRST_HAN and max(pair) <= LAST_HAN]
    target = Path(__file__).parent.parent / "src/bayesmill/text/variants.txt"
    target.write_text(HEADER + "".join(lines), "utf-8", newline="\n")


if __name__ == "__main__":
    main()
