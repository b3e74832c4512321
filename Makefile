.PHONY: docs bench profile build run test setup lint format fuzz-replay install dist test-pip clean

PREFIX ?= /usr/local

build: build/build.ninja
	cmake --build --preset release --target kernfit

# The examples hold mistakes on purpose, so their findings are no failure here.
run:
	scripts/setup.sh --build
	$(MAKE) build
	build/kernfit check --exit-zero examples

test: setup
	cmake --preset release
	cmake --build --preset release
	ctest --preset release -j $$(nproc)

fuzz-replay: setup
	cmake --preset fuzz
	cmake --build --preset fuzz
	ctest --preset fuzz -j $$(nproc)

install: build
	cmake --build --preset release --target package_files
	cmake --install build --strip --prefix "$(patsubst ~/%,$(HOME)/%,$(PREFIX))"

dist: setup
	$(MAKE) build
	cmake --build --preset release --target package_files
	cpack --config build/CPackConfig.cmake -B dist
	rm -r dist/_CPack_Packages
	python3 packaging/kernfit_build.py build dist

# Compiles the whole program a second time, so `make test` leaves it out.
test-pip: setup
	tests/packaging/pip_from_git.sh

# make bench ARGS="DIRECTORY... --most 40"; see bench/run.py --help
bench: setup
	cmake --preset release
	cmake --build --preset release --target kernfit opencl_build
	python3 -B bench/run.py $(ARGS)

# make profile ARGS="DIRECTORY..."; see tools/profile/record.sh
profile: build
	tools/profile/record.sh build $(ARGS)

# The rule reference and the README's picture come from the program itself.
docs: build
	python3 -B tools/docs/generate_docs.py build/kernfit docs

setup:
	scripts/setup.sh

# clang-tidy needs the compile database and the precompiled headers.
lint: setup
	cmake --preset release
	cmake --build --preset release
	scripts/lint.sh

format:
	scripts/lint.sh --format

clean:
	rm -rf build build-fuzz build-wheel dist

# The targets that need the tests configure again, with them.
build/build.ninja:
	cmake --preset release -DKERNFIT_TESTS=OFF
