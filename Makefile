# Each target first installs its missing dependencies. See scripts/setup.

# scripts/setup installs Node.js here if the system's version is too old.
export PATH := $(CURDIR)/target/node/node_modules/.bin:$(PATH)

.PHONY: run release test lint bench miniwob gate-benchmark goal-benchmark frame-benchmark leak-pages widget-benchmark ollama-test package demo

run: release
	target/release/pilothouse-desktop

release:
	@scripts/setup build
	cargo build --release --locked --workspace --bins

# The end-to-end tests run the built programs, so those are built first.
test: lint
	cargo build --locked --workspace --bins
	cargo test --locked --workspace --no-fail-fast

lint:
	@scripts/setup test
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	npm run --silent lint
	npm run --silent check
	npm run --silent check --prefix ui

package: release
	scripts/package

# Run on an idle machine. docs/performance.md explains each measurement.
bench: release
	@scripts/setup test
	cargo build --release --locked --workspace --examples
	for benchmark in loop_speed engine_costs snapshot_times decision_times suite_load bench_recording; do \
		target/release/examples/$$benchmark || exit; \
	done
	cargo test --locked --workspace --lib fit:: -- --include-ignored --nocapture
	npm run --silent bench:mcp --prefix tests
	npm run --silent bench:window --prefix tests

# Scores the built-in decider on MiniWoB++. `make miniwob TASKS="click-button login"` runs only the matching tasks.
miniwob: release
	@scripts/setup test
	cargo build --release --locked --workspace --example miniwob
	target/release/examples/miniwob $(TASKS)

# Measure the gate and a decider on real apps. tests/benchmarks/README.md lists the flags for ARGS.
gate-benchmark: release
	@scripts/setup test
	npm run --silent bench:gate --prefix tests -- $(ARGS)

goal-benchmark: release
	@scripts/setup test
	npm run --silent bench:goals --prefix tests -- $(ARGS)

frame-benchmark: release
	@scripts/setup test
	npm run --silent bench:frames --prefix tests -- $(ARGS)

# Searches the images of generated pages for a planted secret. docs/recording.md describes the pages.
PAGES ?= 500
leak-pages:
	@scripts/setup test
	LEAK_PAGE_COUNT=$(PAGES) cargo test --locked --workspace --test frame_leaks -- --nocapture no_image_shows

# Compares input with Playwright's. Its widgets are installed and type-checked only here.
widget-benchmark: release
	@scripts/setup test
	npm ci --prefix tests/benchmarks/widgets --ignore-scripts --loglevel error
	npx tsc -p tests/benchmarks/widgets/pages
	npm run --silent bench:widgets --prefix tests -- $(ARGS)

# Runs a real Ollama with a tiny model on loopback. It needs micromamba.
ollama-test: release
	@scripts/setup test
	test -x target/tools/bin/tauri-driver || cargo install 'tauri-driver@^2' --locked --debug --root target/tools
	PILOTHOUSE_BUILD=$(CURDIR)/target/release node tests/providers/ollama.ts

demo: release
	cargo build --release --locked --workspace --example demo
	target/release/examples/demo
