"""Choose the cases of a matrix that every run tries. The others run only with `--exhaustive`."""

import pytest


def sample(cases, *always):
    """Return the cases for `parametrize`, with all except `always` marked as exhaustive."""
    cases = list(cases)
    assert always and all(case in cases for case in always), "the default run must try one of the cases"
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]),
            marks=[] if case in always else [pytest.mark.exhaustive],
        )
        for case in cases
    ]
