import numpy as np

from rightseat.agents.explorer.experience import Signature, join, recorded
from rightseat.agents.explorer.learning import learn
from rightseat.agents.explorer.transfer import judge, summarise


def walks(seed, count, strides):
    """Random walks along a line, which pays for being far out."""
    random, episodes = np.random.default_rng(seed), []
    for _ in range(count):
        actions = random.integers(len(strides), size=20)
        moves = np.array(strides)[actions] + random.normal(0, 0.1, 20)
        places = np.cumsum([random.uniform(-10, 10), *moves])
        episodes.append(recorded(places[:, None], actions, places[1:], ended=False))
    return join(episodes)


def test_a_source_with_crossed_controls_goes_whole_though_some_schemas_pass():
    seen = walks(0, 100, (-1, 1, 0))
    source = summarise(learn(Signature(("place",), ("back", "forth", "stay")), seen), seen)
    alike, crossed = (judge(source, walks(1, 20, strides)) for strides in ((-1, 1, 0), (1, -1, 0)))
    assert alike.held.mean() > 0.9
    assert (crossed.tested & ~crossed.refuted).any() and not crossed.held.any()
