"""What a generated transform needs to run. `mapc build` copies this package to `build/runtime/`.

It imports nothing else from mapc, and uses relative imports so that the copy works alone.
This file imports none of its modules: the compiler reads the modules that need no Polars.
"""

import os

# Polars' allocator reads this as it loads. Batches pass from thread to thread, and with a pool of memory for each
# thread, one would fetch fresh pages while another's lay idle. Pages that it gave back soon would be fetched anew too.
os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1,oversize_threshold:0,dirty_decay_ms:5000")
