"""With NUMBA_BOUNDSCHECK=1, an instruction may touch an array's first and last items, and nothing beyond."""

import json

SOURCE = """
import json
import numpy as np
from bayesmill.kernel import add_doubles, bytes_between, inline, kernel, load_word, prefetch, store_word
from bayesmill.kernel.lanes import lane, lanes, load, load_wide, store, tiled

@inline
def touch(name, at, data, floats, doubles):
    match name:
        case 0: return data[abs(at)]
        case 1: return load_word(data, at)
        case 2: store_word(data, at, 1)
        case 3: return bytes_between(data, at, 0, 9)
        case 4: return lane(load(floats, at), 0)
        case 5: return lane(load_wide(floats, at), 0)
        case 6: store(floats, at, lanes(1, 2, 3, 4))
        case 7: store(floats, at, tiled(lanes(1, 2, 3, 4)))
        case 8: add_doubles(doubles, at, floats, 0, 1.0)
        case 9: add_doubles(doubles, 0, floats, at, 1.0)
        case 10: prefetch(data, at)
    return 0

@kernel
def run(name, at, data, floats, doubles):
    return touch(name, at, data, floats, doubles)

def is_allowed(name, at):
    # Views, so that a missing check would write only to memory of ours.
    data, floats, doubles = (np.zeros(300, dtype)[100:200] for dtype in (np.uint8, np.float32, np.float64))
    try:
        run(name, at, data, floats.reshape(5, 20), doubles)
    except IndexError:
        return False
    return True

print(json.dumps([[at for at in range(-20, 120) if is_allowed(name, at)] for name in range(11)]))
"""


def test_instructions_are_checked_to_their_last_item(install):
    (install.package / "instructions.py").write_text(SOURCE)
    stdout, stderr = install.run(before="import bayesmill.instructions", NUMBA_BOUNDSCHECK="1")
    assert stdout, stderr
    plain, *instructions, prefetch = json.loads(stdout.splitlines()[0])
    assert plain == list(range(-20, 100))
    assert instructions == [list(range(100 - width + 1)) for width in (8, 8, 64, 4, 16, 4, 16, 8, 8)]
    assert prefetch == list(range(-20, 120))
