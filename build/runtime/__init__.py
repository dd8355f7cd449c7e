"""What a generated transform needs to run. `mapc build` copies this package to `build/runtime/`.

It imports nothing else from mapc, and uses relative imports so that the copy works alone.
This file stays empty of imports: the compiler reads the modules that need no Polars.
"""
