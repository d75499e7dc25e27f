"""Spark does the counting, on two executor processes, and the driver gets only the counts."""

import sys

import numpy as np
import pytest

import fairboot
from tests.data.untidy import DESIGNS, GROUPINGS, MODELS, assert_same_findings, untidy_table

pytestmark = [pytest.mark.spark, pytest.mark.filterwarnings("ignore")]
# These queries end before Java's optimising compiler has repaid its time.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=240m -XX:+UseSerialGC"


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        from pyspark.sql import SparkSession

        session = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.sql.shuffle.partitions", 4)
            .config("spark.driver.maxResultSize", "1m")  # the rows would not fit through this
            .config("spark.sql.session.timeZone", "UTC")
            .config("spark.ui.enabled", False)
            .config("spark.scheduler.minRegisteredResourcesRatio", 1)
            .config("spark.scheduler.maxRegisteredResourcesWaitingTime", "600s")
            .config("spark.driver.extraJavaOptions", JAVA_OPTIONS)
            .config("spark.executor.extraJavaOptions", JAVA_OPTIONS)
            .getOrCreate()
        )
        yield session
        session.stop()


@pytest.mark.parametrize("turn", range(len(DESIGNS)))
def test_spark_gives_the_same_tables(spark, tmp_path, turn):
    table = untidy_table(turn)
    table.to_parquet(path := tmp_path / "table.parquet")
    options = MODELS[turn % 3] | GROUPINGS[turn // 3] | DESIGNS[turn] | {"resamples": 20}
    found = fairboot.audit(spark.read.parquet(str(path)).repartition(2), **options)
    assert_same_findings(found, fairboot.audit(table, **options))


def test_spark_finds_totals_and_keeps_its_sessions_dates(spark):
    rows = spark.range(60).selectExpr(
        "id % 3 as g",
        "id % 2 as d",
        "id + 1 as n",
        "if(id < 30, 'Sales', 'Ops') as dept",
        "timestamp '2024-01-31 23:30:00' + make_interval(0, 0, 0, 0, 0, int(id)) as t",
    )
    options = {"decision": "d", "group": "g", "count": "n"}
    assert set(fairboot.monitor(rows, time="t", **options).periods.period) == {"2024-01", "2024-02"}
    totals = rows.groupBy("g", "d").sum("n").selectExpr("*", "'Total'", "null")
    with pytest.raises(fairboot.InputError, match="'Total' marks a total"):
        fairboot.audit(rows.union(totals), **options)


def test_rows_do_not_reach_the_driver(spark):
    rows = spark.range(0, 2_000_000, numPartitions=4).selectExpr(
        "id % 3 as g", "rand(1) as score", "1 + rand(2) as w", "id % 40 as site"
    )
    for design in ({}, {"weight": "w"}, {"weight": "w", "cluster": "site"}):
        found = fairboot.audit(rows, score="score", threshold=0.75, group="g", **design)
        assert found.rows == 2_000_000 and len(found.dataset) <= 240
        assert found.groups.estimate.tolist() == pytest.approx([0.25] * 3, abs=0.003)
    executors = spark.sparkContext._jsc.sc().statusTracker().getExecutorInfos()
    assert [executor.host() for executor in executors[:]].count("127.0.0.1") >= 2
    with pytest.raises(Exception, match="maxResultSize"):
        rows.toArrow()


def test_spark_makes_the_periods_the_sums_of_powers_and_the_cut(spark):
    rows = spark.range(0, 300_000, numPartitions=2).selectExpr(
        "id % 3 as g",
        "exp(sin(id)) as x",
        "id % 5 > 2 as d",
        "timestamp '2024-01-29 00:00:00' + make_interval(0, 0, 0, 0, 0, 0, 2 * id) as t",
    )
    at = np.arange(300_000)
    whole = {"g": at % 3, "x": np.exp(np.sin(at)), "d": at % 5 > 2}
    whole["t"] = np.datetime64("2024-01-29T00:00:00") + 2 * at
    for run, table, options in (
        (fairboot.monitor, "periods", {"decision": "d", "time": "t"}),
        (fairboot.audit, "gaps", {"value": "x"}),
        (fairboot.audit, "gaps", {"score": "x", "threshold": "median"}),
    ):
        ours, theirs = (run(x, group="g", **options).table(table) for x in (rows, whole))
        assert ours.estimate.tolist() == pytest.approx(theirs.estimate.tolist(), abs=1e-9)
        assert (abs(ours.low - theirs.low) < 0.001 * (theirs.high - theirs.low)).all()
