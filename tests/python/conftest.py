import pytest
from systems import ON_GPU

import lusolve

BACKEND = "cuda" if ON_GPU else "auto"


@pytest.fixture(scope="session")
def alone():
    with lusolve.Context(workers=1, backend=BACKEND) as context:
        yield context


@pytest.fixture(scope="session")
def workers():
    with lusolve.Context(workers=4, grid=(2, 2), backend=BACKEND) as context:
        yield context


@pytest.fixture(params=["alone", "workers"])
def context(request):
    return request.getfixturevalue(request.param)
