"""What a signal handler raises during a query comes through DuckDB as itself."""

import signal

import duckdb
import pytest

import fairboot
from fairboot.data.engines import streaming

ENDLESS = "select i % 2 as d, i % 3 as g from range(2000000000) t(i)"


@pytest.fixture(params=[KeyboardInterrupt(), SystemExit(143), TimeoutError()], ids=repr)
def raised_soon(request):
    def handler(*_):
        raise request.param

    def start():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
        return request.param

    before = signal.signal(signal.SIGVTALRM, handler)
    yield start
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    assert signal.signal(signal.SIGVTALRM, before) is handler


def test_in_a_lazy_frame(raised_soon):
    fairboot.audit(duckdb.sql(f"{ENDLESS} limit 9"), decision="d", group="g")  # for the imports
    with duckdb.connect() as connection, pytest.raises(BaseException) as caught:
        error = raised_soon()
        fairboot.audit(connection.sql(ENDLESS), decision="d", group="g")
    assert caught.value is error


def test_in_a_large_file(raised_soon):
    with pytest.raises(BaseException) as caught, streaming._engine("t.csv") as connection:
        error = raised_soon()
        connection.sql(ENDLESS).aggregate("sum(d * g)").to_arrow_table()
    assert caught.value is error
