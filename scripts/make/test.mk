# make test, make test-all. TESTS="word..." runs only the tests whose names hold one of the words.

UNIT_SOURCES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_HELPERS := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
# After make test, ALL_TESTS=--folder=slow runs just the rest.
ALL_TESTS ?= --all
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: test test-all test-programs unit-programs
test test-all:
	@scripts/install-packages build test $(if $(filter test-all,$@),test-all ports)
	@$(MAKE) -s -j$$(nproc) test-programs
	PROF_BUILD=$(BUILD) $(PYTHON) tests/run.py $(if $(filter test-all,$@),$(ALL_TESTS)) $(TESTS)

test-programs: all unit-programs
	@$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS="-O1 -g $(SANITIZERS)" unit-programs mutate-programs

unit-programs: $(UNIT_PROGRAMS)

$(BUILD)/libshared.a: $(SHARED_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

.SECONDEXPANSION:
$(UNIT_PROGRAMS): %: %.o $(UNIT_HELPERS:%.c=$(BUILD)/%.o) $(BUILD)/libshared.a $$(SHARED_EXTRAS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lcmocka -lpthread $(UNIT_LIBRARIES) -o $@
