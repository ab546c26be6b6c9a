# The front door. CMake does the building; each target here first installs what it lacks.
PRESET ?= release
PREFIX ?= /usr/local
VENV ?= .venv
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))

BUILD_PACKAGES := gcc libc6-dev cmake ninja-build libcpuinfo-dev libzydis-dev libzip-dev libjansson-dev libxxhash-dev \
  libdlpack-dev libvulkan-dev
TEST_PACKAGES := clang g++ libstb-dev pkgconf libcmocka-dev llvm-dev graphviz liblapack3 openmpi-bin qemu-user
TEST_PACKAGES += mesa-vulkan-drivers vulkan-validationlayers spirv-tools
TEST_PACKAGES += $(if $(filter x86_64,$(shell uname -m)),gcc-aarch64-linux-gnu libc6-dev-arm64-cross)
C_FILES = $(shell find include src tools tests bench examples -name '*.[ch]')
export CAIRN_BUILD := $(abspath $(BUILD))

.PHONY: all install classify demo gpt2 bench test test-gpu bench-gpu gpu-build test-threads fuzz lint format test-packages lint-packages clean
.NOTPARALLEL:

all:
	@scripts/install-packages $(BUILD_PACKAGES)
	cmake --preset $(PRESET) --log-level=WARNING >/dev/null
	cmake --build $(BUILD)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

demo: all
	@echo; echo "A network learns the sine function. Its sines of 0, pi/6, pi/2 and -pi/4:"
	$(BUILD)/bin/cairn run examples/learn_sine.mlir --input 4xf32=0,0.5236,1.5708,-0.7854
	@echo; echo "What compiling it and taking its 5,000 training steps cost:"
	$(BUILD)/bin/cairn bench examples/learn_sine.mlir

gpt2: all $(VENV)/installed
	$(VENV)/bin/python examples/gpt2/generate.py

# Exports ResNet-18, saves it as an executable, and builds the C example against an installed Cairn.
CLASSIFY := $(CAIRN_BUILD)/classifier
PICTURE ?= $(CLASSIFY)/pictures/skimage/data/chelsea.png
classify: all $(VENV)/installed $(PICTURE)
	@scripts/install-packages libstb-dev pkgconf
	$(VENV)/bin/python examples/classify/export.py $(CLASSIFY)
	$(BUILD)/bin/cairn compile $(CLASSIFY)/resnet18.mlirbc -o $(CLASSIFY)/resnet18.cairn
	cmake --install $(BUILD) --prefix $(CLASSIFY)/prefix >/dev/null
	cmake -S examples/classify -B $(CLASSIFY) -G Ninja -D CMAKE_PREFIX_PATH=$(CLASSIFY)/prefix --log-level=WARNING >/dev/null
	cmake --build $(CLASSIFY)
	$(CLASSIFY)/classify $(CLASSIFY)/resnet18.cairn $(CLASSIFY)/labels.txt "$(PICTURE)"

# scikit-image ships a picture of a cat.
$(CLASSIFY)/pictures/skimage/data/chelsea.png: | $(VENV)/installed
	$(VENV)/bin/pip install --quiet --no-deps --target $(CLASSIFY)/pictures scikit-image

# WORKLOADS names suites or single workloads. All 35 run by default.
bench: test-packages all $(VENV)/installed-peers
	cmake --build $(BUILD) --target limits
	$(VENV)/bin/python bench/compare.py $(WORKLOADS) --json $(BUILD)/bench.json --chart $(BUILD)/bench.svg

test: test-packages all $(VENV)/installed
	cmake --build $(BUILD) --target unit_tests
	ctest --test-dir $(BUILD) --output-on-failure --parallel $(shell nproc)
	$(VENV)/bin/lit --succinct --verbose tests/lit
	$(VENV)/bin/pytest --quiet --numprocesses auto

# These two install and download nothing. PYTHON must have NumPy, ml_dtypes and JAX. DEVICE is cuda or vulkan, and
# STAND_IN=1 puts the tests' stand-in for libcuda in place of a card. Each starts nothing new after GPU_SECONDS.
DEVICE ?= cuda
PYTHON ?= python3
GPU_SECONDS ?= 420
GPU_BUILD ?= build-gpu
GPU_OPTIONS := --device $(DEVICE) --until $(shell expr $$(date +%s) + $(GPU_SECONDS))
NVCC = $(realpath $(shell command -v nvcc))
GPU_LIBRARIES = $(if $(STAND_IN),$(abspath $(GPU_BUILD))/tests/stand_in) $(LD_LIBRARY_PATH) \
  $(NVCC:bin/nvcc=lib64) $(NVCC:bin/nvcc=lib)
ON_GPU = CAIRN_BUILD=$(abspath $(GPU_BUILD)) LD_LIBRARY_PATH=$(subst $() ,:,$(strip $(GPU_LIBRARIES))) $(PYTHON)

gpu-build:
	cmake -S . -B $(GPU_BUILD) -G "Unix Makefiles" -D CAIRN_DOWNLOAD=OFF -D CMAKE_BUILD_TYPE=Release \
	  -D CMAKE_C_FLAGS_RELEASE="-O2 -DNDEBUG" -D CMAKE_RULE_MESSAGES=OFF --log-level=WARNING >/dev/null
	cmake --build $(GPU_BUILD) --parallel $(shell nproc) --target cairn cairn-opt cairn_plugin $(if $(STAND_IN),stand_in) >/dev/null

test-gpu: gpu-build
	$(ON_GPU) tests/python/on_gpu.py $(GPU_OPTIONS) $(wildcard ../shared/corpus/stablehlo)

bench-gpu: gpu-build
	$(ON_GPU) bench/compare_gpu.py $(GPU_OPTIONS) $(WORKLOADS) --json $(GPU_BUILD)/bench.json \
	  --xla $(if $(STAND_IN)$(filter vulkan,$(DEVICE)),cpu,cuda)

test-threads: test-packages all
	cmake --build $(BUILD) --target pool_races call_races
	$(BUILD)/tests/pool_races
	$(BUILD)/tests/call_races

# FUZZ names the target. What it finds, and the inputs that it has grown, stay in build-fuzz.
FUZZ ?= module
FUZZ_SECONDS ?= 60
fuzz: all $(VENV)/installed
	@scripts/install-packages clang libclang-rt-dev
	cmake --preset fuzz --log-level=WARNING >/dev/null
	cmake --build build-fuzz --target $(FUZZ)_fuzz
	$(VENV)/bin/python tests/fuzz/seed.py build-fuzz/inputs
	build-fuzz/fuzz/$(FUZZ)_fuzz build-fuzz/inputs/$(FUZZ) -max_len=8192 -timeout=20 \
	  -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=build-fuzz/

lint: test-packages lint-packages all $(VENV)/installed
	@echo clang-format; clang-format --dry-run --Werror $(C_FILES)
	@echo clang-tidy; echo $(filter %.c,$(C_FILES)) | \
	  xargs -P $(shell nproc) -n 8 clang-tidy --quiet -p $(BUILD) --extra-arg=-UNDEBUG --extra-arg=-fno-caret-diagnostics
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy

format: lint-packages $(VENV)/installed
	@clang-format -i $(C_FILES)
	$(VENV)/bin/ruff format .

lint-packages:
	@scripts/install-packages clang-format clang-tidy

test-packages:
	@scripts/install-packages $(TEST_PACKAGES)

$(VENV)/installed: requirements-dev.txt
	@scripts/install-packages python3-venv
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

$(VENV)/installed-peers: requirements-bench.txt $(VENV)/installed
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@

clean:
	rm -rf build build-debug build-sanitize build-fuzz build-gpu
