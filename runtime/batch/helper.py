"""A helper process: reads a function and then chunks from its input, and answers each."""

import gc
import os
import pickle

from rightseat.runtime import parent
from rightseat.runtime.batch.chunks import work


def main() -> None:
    gc.set_threshold(200_000)  # as the commands do
    answers, requests = parent.answers(), parent.follow(pickle.load)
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
