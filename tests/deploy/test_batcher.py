import asyncio
import threading
import time
from queue import SimpleQueue

import pytest

from spansieve.deploy.server.batcher import Batcher
from spansieve.deploy.server.turns import Turns


@pytest.fixture
def loop():
    with asyncio.Runner() as runner:
        yield runner.get_loop()


def outcomes(loop, batcher, futures):
    batcher.close()
    return loop.run_until_complete(asyncio.gather(*futures, return_exceptions=True))


def test_waiting_jobs_share_a_round_and_a_failure_stays_with_its_job(loop, caplog):
    rounds, started, go = [], threading.Event(), threading.Event()

    def answer(texts, options):
        started.set()
        go.wait()
        rounds.append(texts)
        return [int(text) for text in texts]

    batcher, secret = Batcher(answer, 1, True, Turns(1), loop), "a secret"
    futures = [batcher.put(["0"], "same")]
    started.wait()
    futures += [batcher.put(*job) for job in [(["1", "2"], "same"), (["3"], "other"), ([secret], "same")]]
    batcher.put(["4"], "same").cancel()
    go.set()
    *results, error = outcomes(loop, batcher, futures)
    assert rounds[1] == ["1", "2", secret] and results == [[0], [1, 2], [3]]
    assert secret in str(error) and "ValueError" in caplog.text and secret not in caplog.text


def test_a_round_leaves_the_other_threads_their_share(loop):
    started, go = SimpleQueue(), {text: threading.Event() for text in "ab"}

    def answer(texts, options):
        started.put("".join(texts))
        if texts[0] in go:
            go[texts[0]].wait(60)
        return texts

    batcher = Batcher(answer, 2, True, Turns(2), loop)
    for text in "ab":
        batcher.put([text], "same")
        assert started.get(timeout=60) == text
    for text in "cdefghi":
        batcher.put([text], "same")
    go["a"].set()
    rounds = [started.get(timeout=60) for _ in range(3)]
    go["b"].set()
    batcher.close()
    assert rounds == ["cdef", "gh", "i"]


def test_threads_answer_at_once_and_rounds_need_not_be_shared(loop):
    both = threading.Barrier(2, timeout=60)

    def answer(texts, options):
        both.wait()
        return [texts] * len(texts)

    batcher = Batcher(answer, 2, False, Turns(2), loop)
    futures = [batcher.put([text], "same") for text in "abcdef"]
    assert outcomes(loop, batcher, futures) == [[[text]] for text in "abcdef"]


def test_an_endless_job_gives_way_to_a_short_one_and_stops_once_nobody_waits(loop):
    turns, started = Turns(1), threading.Event()

    def endless(texts, options):
        while True:
            turns.before_batch()
            started.set()
            time.sleep(0.001)

    long, short = Batcher(endless, 1, False, turns, loop), Batcher(lambda texts, _: texts, 1, True, turns, loop)
    future = long.put(["long"], None)
    started.wait()
    assert outcomes(loop, short, [short.put(["short"], None)]) == [["short"]]
    future.cancel()
    long.close()
