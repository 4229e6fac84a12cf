# A thin front for CMake.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
SEEDS ?= 10000
FUZZ_SECONDS ?= 600

.PHONY: all install deb demo test bench soak fuzz lint format clean

all:
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS) --target ibweave

install:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all
	@cmake --build $(BUILD) -j $(JOBS) --target libraries manual
	@DESTDIR="$(DESTDIR)" cmake --install $(BUILD) --prefix "$(PREFIX)"

deb:
	@scripts/install-packages build deb
	scripts/make-deb $(BUILD)/deb $(JOBS)

demo:
	@scripts/install-packages build
	@$(MAKE) --no-print-directory all
	$(BUILD)/ibweave sm --once --fabric fattree3:36

test:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DIBWEAVE_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS)
	@cd $(BUILD) && ctest -j $(JOBS) --output-on-failure

bench:
	@scripts/install-packages build test
	@$(MAKE) --no-print-directory all
	bench/run $(BUILD) $(BENCH)

soak:
	@scripts/install-packages build test
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DIBWEAVE_TESTS=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS) --target sm_chaos
	seq 0 500 $$(($(SEEDS) - 1)) | xargs -P $(JOBS) -I FIRST $(BUILD)/tests/sm_chaos FIRST 500

fuzz:
	@scripts/install-packages build test fuzz
	@CC=clang cmake -S . -B build-fuzz -G Ninja --log-level=WARNING \
	    -DIBWEAVE_TESTS=ON -DIBWEAVE_SANITIZE=ON -DIBWEAVE_FUZZ=ON
	@cmake --build build-fuzz -j $(JOBS) --target fuzzers
	scripts/fuzz build-fuzz $(FUZZ_SECONDS) $(FUZZ)

lint:
	@scripts/install-packages build test lint
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DIBWEAVE_TESTS=ON $(CMAKE_FLAGS)
	scripts/lint $(BUILD)

format:
	git ls-files -co --exclude-standard '*.[ch]' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
