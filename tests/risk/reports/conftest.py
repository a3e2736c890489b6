from copy import copy

import pytest

import risk


@pytest.fixture(scope="session")
def desk(market, tmp_path_factory):
    """The generated market with runs of its own, of which one set of trees is current."""
    own = copy(market)
    own.home = tmp_path_factory.mktemp("desk")
    risk.train(own, "gbdt", folds=2, rounds=60, learning_rate=0.1)
    return own
