"""Calls a function in a second Python process, while this one goes on."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import TypeVar, cast

T = TypeVar("T")


@contextmanager
def meanwhile(work: Callable[[], T]) -> Iterator[Callable[[], T]]:
    """Gives a function that waits for the result. `work` and its result must pickle, and it must change nothing.

    If the other process fails in any way, the work is done here instead, so an error is raised as it always is.
    Unlike `multiprocessing`, this needs no semaphores, and the other process prints nothing on Ctrl-C.
    """
    with ExitStack() as stack:
        try:
            process = stack.enter_context(_start(work))
            stack.callback(process.kill)
        except OSError:
            process = None

        def result() -> T:
            # An answer that is missing, cut short or mixed with other output can fail to load in any way.
            with suppress(Exception):
                if process:
                    return cast(T, pickle.loads(process.communicate()[0]))
            return work()

        yield result


def _start(work: Callable[[], object]) -> subprocess.Popen[bytes]:
    # Through a pipe, this process would have to wait until the other has started.
    with TemporaryFile() as request:
        pickle.dump(work, request)
        request.seek(0)
        # It imports from where this process does, and by -P not from the working folder besides.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )


if __name__ == "__main__":
    gc.disable()
    sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)()))
    sys.stdout.flush()
    # Freeing all that the work made would only keep the first process waiting.
    os._exit(0)
