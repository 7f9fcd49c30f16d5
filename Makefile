# Each target sets up what it needs in .venv, from Python 3.11 or newer.
PYTHON ?= python3
BIN := .venv/bin
ACTIVE := PATH="$(CURDIR)/$(BIN):$$PATH"
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
SPARK_3 := 3.5.7
ON_SPARK_3 := PYTHONPATH="$(CURDIR)/.venv/spark-$(SPARK_3)" $(ACTIVE)

.PHONY: demo test test-bounds test-cluster test-cluster-slow test-spark-3 test-spark-3-quick lint benchmark clean
.PHONY: test-windows test-arm test-arm-wider

demo: .venv/base
	$(BIN)/bayesmill demo

test: .venv/with-test
	$(ACTIVE) pytest

# Kernels check no index unless they are compiled like this.
test-bounds: .venv/with-test
	NUMBA_BOUNDSCHECK=1 $(ACTIVE) pytest $(wildcard $(addprefix tests/,corpus text features counts methods model))

# Needs Linux, Java 17, Maven, iproute2, kinit and weed. The cluster has no network, so Mahout is fetched first.
test-cluster: .venv/with-test .venv/with-spark
	scripts/mahout/run 0.13.0
	scripts/mahout/run 0.9
	$(ACTIVE) scripts/with-cluster pytest tests/cluster --ignore tests/cluster/kerberos --ignore tests/cluster/slow
	$(ACTIVE) scripts/with-cluster --kerberos pytest tests/cluster/kerberos

# Failover, a second name service, an encryption zone, and mappers that live for a minute. CI has no time for them.
test-cluster-slow: .venv/with-test .venv/with-spark
	$(ACTIVE) scripts/with-cluster --federated --enforced pytest tests/cluster/slow
	$(ACTIVE) scripts/with-cluster --federated --enforced --kerberos pytest tests/cluster/slow/test_federation.py

test-spark-3: .venv/with-test .venv/with-spark .venv/spark-$(SPARK_3)
	$(ON_SPARK_3) scripts/with-cluster pytest tests/cluster/spark

test-spark-3-quick: .venv/with-test .venv/with-spark .venv/spark-$(SPARK_3)
	$(ON_SPARK_3) pytest tests/cluster/spark -k "own_error or classic and (arrays or saved_and_loaded)"

# Needs micromamba, wine, wine64 and binutils. Every test must load there, and the selections run.
test-windows: .venv/with-test
	scripts/with-windows pytest --collect-only --quiet --quiet
	scripts/with-windows pytest @tests/platforms/quick.txt @tests/platforms/wider.txt
	$(ACTIVE) pytest tests/platforms -k windows

# Needs micromamba and qemu-user. The first test compiles most kernels, which under emulation takes minutes.
test-arm: .venv/with-test
	scripts/with-arm pytest --timeout 1800 @tests/platforms/quick.txt
	$(ACTIVE) pytest tests/platforms -k arm

test-arm-wider:
	scripts/with-arm pytest --timeout 1800 @tests/platforms/wider.txt

lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

benchmark: .venv/with-bench
	$(ACTIVE) python -m benchmarks $(SUITES)

clean:
	rm -rf .venv

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

# It goes before the newest Spark on the path, with the pandas of its time. Its Connect server is a jar apart.
.venv/spark-$(SPARK_3): | $(BIN)/python
	rm -rf $@.part
	$(BIN)/python -m pip install --quiet --no-deps --target $@.part pyspark==$(SPARK_3) pandas==2.3.3 pytz==2026.6
	mvn --quiet --batch-mode dependency:copy -Dartifact=org.apache.spark:spark-connect_2.12:$(SPARK_3) \
		-DoutputDirectory="$(CURDIR)/$@.part/pyspark/jars"
	mv $@.part $@

.venv/with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[$*]"
	touch $@
