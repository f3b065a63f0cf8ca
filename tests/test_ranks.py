import numpy as np
import pytest

from preflearn.ranks import leaders, ranks


@pytest.mark.parametrize("seed", range(10))
def test_ranks_and_leaders_agree_with_counting(seed):
    rng = np.random.default_rng(seed)
    scores, groups = rng.integers(6, size=30).astype(float), 3 * rng.integers(5, size=30)
    higher, together = scores > scores[:, None], groups == groups[:, None]
    assert (ranks(scores) == 1 + higher.sum(axis=1)).all()
    assert (ranks(scores, groups) == 1 + (higher & together).sum(axis=1)).all()
    best = leaders(ranks(scores), groups)
    assert (groups[best] == groups).all()
    assert (scores[best] == np.where(together, scores, -1).max(axis=1)).all()
