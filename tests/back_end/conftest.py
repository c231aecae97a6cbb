import pytest

from tests.fakes.turns import Graph, React


@pytest.fixture(params=[React, Graph], ids=["react", "graph"])
def engine(request):
    return request.param
