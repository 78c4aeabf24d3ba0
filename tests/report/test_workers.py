import os

import pytest

from schur.errors import SchurError
from schur.workers import no_progress, spread


@pytest.mark.parametrize("cores", [1, 2])
def test_results_come_in_order_with_progress(cores):
    seen = []
    jobs = [(2, exponent) for exponent in range(4)]
    assert list(spread(pow, jobs, "Raising", lambda *at: seen.append(at), cores=cores)) == [
        1,
        2,
        4,
        8,
    ]
    assert seen == [("Raising", done, 4) for done in range(5)]


def test_a_lost_worker_is_an_error_and_not_a_hang():
    with pytest.raises(SchurError, match="killed"):
        list(spread(os._exit, [(1,), (1,)], "Leaving", no_progress, cores=2))
