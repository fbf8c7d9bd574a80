"""The session that tests share. It is a Spark Connect one when ROWCALL_TEST_SPARK holds a server's address."""

import importlib.util
import os
import shutil

import pytest

# Small data: quick to start and to compile matters more than quick to run.
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
SMALL = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.extraJavaOptions": JAVA_OPTIONS,
}
# From Debian's libpostgresql-jdbc-java and libmariadb-java.
JDBC_JARS = [
    jar for name in ("postgresql", "mariadb-java-client") if os.path.exists(jar := f"/usr/share/java/{name}.jar")
]


def need_spark():
    if not importlib.util.find_spec("pyspark"):
        pytest.skip("PySpark is not installed")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        pytest.skip("Java is not installed")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Its zone and ANSI mode are not rowcall's, so every test also shows that they change nothing."""
    need_spark()
    from pyspark.sql import SparkSession

    if address := os.environ.get("ROWCALL_TEST_SPARK"):
        from pyspark.sql.connect.session import SparkSession as Connected

        session = Connected.builder.remote(address).getOrCreate()
    else:
        own = {"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")), "spark.log.level": "OFF"}
        own["spark.jars"] = ",".join(JDBC_JARS)
        builder = SparkSession.builder.master("local[2]").config("spark.driver.memory", "2g")
        session = builder.config(map=SMALL | own).getOrCreate()
    session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    session.conf.set("spark.sql.ansi.enabled", "true")
    yield session
    session.stop()
