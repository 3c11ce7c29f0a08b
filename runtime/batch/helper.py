"""A helper process: reads a function and then chunks from its input, and answers each."""

import gc
import os
import pickle
import signal
import threading
from queue import SimpleQueue

from rightseat.runtime.batch.chunks import work


def _listen(requests: SimpleQueue[bytes]) -> None:
    """The pipe closes when the caller ends, however it ends."""
    try:
        with os.fdopen(0, "rb") as pipe:
            while True:
                requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(200_000)  # as the commands do
    answers, requests = os.fdopen(os.dup(1), "wb"), SimpleQueue[bytes]()
    os.dup2(2, 1)  # so that nothing printed gets among the answers
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    function, answer = pickle.loads(requests.get()), None
    while True:
        try:
            answers.write(pickle.dumps(answer))
            answers.flush()
        except BrokenPipeError:
            os._exit(0)
        answer = work(function, pickle.loads(requests.get()))


if __name__ == "__main__":
    main()
