# A thin front for CMake.
BUILD ?= build
CMAKE_FLAGS ?=
JOBS ?= $(shell nproc)

.PHONY: all demo test bench lint format clean

all:
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -j $(JOBS) --target ibweave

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

lint:
	@scripts/install-packages build test lint
	@cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DIBWEAVE_TESTS=ON $(CMAKE_FLAGS)
	scripts/lint $(BUILD)

format:
	git ls-files -co --exclude-standard '*.[ch]' | xargs clang-format -i

clean:
	rm -rf $(BUILD)
