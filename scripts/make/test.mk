# make test, make test-all. TESTS="word..." runs only the tests whose names hold one of the words.

UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
# After make test, ALL_TESTS=--folder=slow runs just the rest.
ALL_TESTS ?= --all
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test test-all test-programs unit-programs
test-all: MORE_PACKAGES = test-all $(if $(filter x86_64,$(shell uname -m)),ports)
test-all: WHICH_TESTS = $(ALL_TESTS)
test test-all:
	@scripts/install-packages build test $(MORE_PACKAGES)
	@echo "Building prof and its tests"
	@$(MAKE) -s -j$$(nproc) test-programs
	PROF_BUILD=$(BUILD) $(PYTHON) tests/run.py $(WHICH_TESTS) $(TESTS)

test-programs: all unit-programs
	@$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS="-O1 -g $(SANITIZERS)" unit-programs mutate-programs

unit-programs: $(UNIT_PROGRAMS)

$(BUILD)/libshared.a: $(SHARED_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

.SECONDEXPANSION:
$(UNIT_PROGRAMS): %: %.o $(UNIT_HELPERS:%.c=$(BUILD)/%.o) $(BUILD)/libshared.a $$(SHARED_EXTRAS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka -lpthread $(UNIT_LIBRARIES) -o $@
