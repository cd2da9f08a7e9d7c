import pytest

from efeflow.inference.threads import spread


def test_nested_work_comes_back_in_order():
    table = spread(lambda i: spread(lambda j: (i, j), range(20), 4), range(20), 4)
    assert table == [[(i, j) for j in range(20)] for i in range(20)]


@pytest.mark.parametrize("bad", [0, 1, 99])
def test_an_error_in_any_job_reaches_the_caller(bad):
    with pytest.raises(ZeroDivisionError):
        spread(lambda k: 1 / (k - bad), range(100), 2)
