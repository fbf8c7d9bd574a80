"""SliceLine's best slice for each case of benchmarks/segments.py, and the CPU seconds of its search alone.

The slice is null where it ran out of memory.
"""

import json
import resource
import sys
import time

import numpy as np
from sliceline.slicefinder import Slicefinder

resource.setrlimit(resource.RLIMIT_DATA, (2 * 10**9, 2 * 10**9))  # it can otherwise exhaust the machine
cases = np.load(sys.argv[1])
codes, failing = cases["codes"], cases["failing"].astype(float)


def best_slice(rows, errors):
    # No planted segment has more than two terms, or fewer than 40 rows.
    finder = Slicefinder(alpha=float(sys.argv[2]), k=1, max_l=2, min_sup=40, verbose=False)
    try:
        finder.fit(rows, errors)
    except MemoryError:
        return None
    return [(at, int(code)) for each in finder.top_slices_[:1] for at, code in enumerate(each) if code is not None]


best_slice(codes, failing[0])  # Numba compiles on the first call
for errors in failing:
    start = time.process_time()
    terms = best_slice(codes, errors)
    print(json.dumps([terms, time.process_time() - start]))
