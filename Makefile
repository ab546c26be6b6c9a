# The front door. CMake does the building; each target here first installs what it lacks.
PRESET ?= release
VENV ?= .venv
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))

BUILD_PACKAGES := gcc libc6-dev cmake ninja-build libcpuinfo-dev libzydis-dev libzip-dev libjansson-dev
TEST_PACKAGES := libcmocka-dev llvm liblapack3 qemu-user python3-venv
export CAIRN_BUILD := $(abspath $(BUILD))

.PHONY: all test test-packages clean
.NOTPARALLEL:

all:
	@scripts/install-packages $(BUILD_PACKAGES)
	cmake --preset $(PRESET) --log-level=WARNING >/dev/null
	cmake --build $(BUILD)

test: test-packages all $(VENV)/installed
	cmake --build $(BUILD) --target unit_tests
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(shell nproc)
	$(VENV)/bin/lit --succinct --verbose tests/lit
	$(VENV)/bin/pytest --quiet --numprocesses auto

test-packages:
	@scripts/install-packages $(TEST_PACKAGES)

$(VENV)/installed: requirements-dev.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

clean:
	rm -rf build build-debug build-sanitize
