# Each target installs the Debian packages that it lacks, builds in build/, and runs.

JOBS ?= $(shell nproc)
KILLS ?= 1000
FUZZ_SECONDS ?= 600
BUILD = cmake --build build --parallel $(JOBS)

.PHONY: build package run test test-build test-sites test-kills test-browser test-asan test-tsan
.PHONY: test-asan-units fuzz bench lint clean

build:
	@scripts/install-packages build
	@test -f build/build.ninja || cmake --preset release -DBLOOMCRAWL_TESTS=OFF
	@$(BUILD) --target manual_man manual_bash manual_fish

package: build
	@scripts/install-packages package
	cd build && cpack

# make run [URL=https://example.com/] [ARGS='--max-pages 100']
# The URL reaches the shell as a variable, so that none of its characters mean anything there.
run: export SEED := $(value URL)
unexport URL
run: build
ifeq ($(value URL),)
	@$(BUILD) --target testweb
	@rm -rf build/demo
	@build/testweb demo -- build/bloomcrawl crawl --out build/demo --delay 50ms $(ARGS)
else
	@build/bloomcrawl crawl $(ARGS) -- "$$SEED"
endif

tests/%/node_modules: tests/%/package.json
	@scripts/install-packages build test
	npm install --prefix $(@D) --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

test-build: tests/e2e/node_modules
	@scripts/install-packages build test
	cmake --preset release -DBLOOMCRAWL_TESTS=ON $(CMAKE_FLAGS)
	$(BUILD)

test: test-build
	ctest --preset release

# WordPress and MediaWiki. DokuWiki is part of `make test`.
test-sites: test-build
	@scripts/install-packages sites
	build/site_tests --gtest_filter='-*DokuWiki*'

test-kills: test-build
	BLOOMCRAWL_KILLS=$(KILLS) build/e2e_tests --gtest_filter='Crash.*'

test-browser: build tests/browser/node_modules
	@scripts/install-packages test browser
	node tests/browser/report.js build/bloomcrawl build
	node tests/browser/replay.js build/bloomcrawl build

test-asan test-tsan: test-%: tests/e2e/node_modules
	cmake --preset $*
	cmake --build --preset $* --parallel $(JOBS)
	ctest --preset $*

# The unit tests of the storage, the frontier, the gateway, the way of a page and the commit.
UNITS = storage_tests frontier_tests engine_tests
test-asan-units:
	@scripts/install-packages build test
	cmake --preset asan -B build-asan-units -DCMAKE_CXX_FLAGS_DEBUG=-g1
	cmake --build build-asan-units --parallel $(JOBS) --target $(UNITS)
	for tests in $(UNITS); do build-asan-units/$$tests --gtest_brief=1 || exit; done

fuzz:
	@scripts/install-packages build fuzz
	cmake --preset fuzz
	cmake --build --preset fuzz --parallel $(JOBS)
	ls build-fuzz/*_fuzzer | xargs -P $(JOBS) -I{} sh -c \
	  'mkdir -p {}.corpus && {} {}.corpus -max_total_time=$(FUZZ_SECONDS) -artifact_prefix={}. -verbosity=0 -print_final_stats=1'

# The benchmarks race the first release, which is built from its commit. It counted on other headers
# to include <cstdint>, as GCC 12's did.
build/release-0.1.0/bloomcrawl:
	mkdir -p $(@D)/source
	git archive 160dcad | tar -x -C $(@D)/source
	cmake -S $(@D)/source -B $(@D) -G Ninja -DBLOOMCRAWL_TESTS=OFF \
	  -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DCMAKE_CXX_FLAGS='-include cstdint'
	cmake --build $(@D) --parallel $(JOBS) --target bloomcrawl

# make bench [ARGS='--rounds 5 sites text']; ARGS=--help lists the cases.
bench: test-build tests/bench/node_modules build/release-0.1.0/bloomcrawl
	@scripts/install-packages bench
	cd build && ./bench $(ARGS)

lint: test-build
	@scripts/install-packages lint
	scripts/lint

clean:
	rm -rf build build-asan build-asan-units build-tsan build-fuzz
