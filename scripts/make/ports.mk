# Builds for other systems, each in a folder of its own: make for-arm64, for-i386, for-glibc-2.28.
# GOALS names other goals than `all`, as in: make for-glibc-2.28 GOALS=dist

PORTS := arm64 i386 glibc-2.28
GOALS ?= all

.PHONY: $(PORTS:%=for-%)
for-arm64: PORT_SETTINGS := OBJCOPY=aarch64-linux-gnu-objcopy AR=aarch64-linux-gnu-ar NM=aarch64-linux-gnu-nm \
	CFLAGS="$(CFLAGS) -mbranch-protection=standard"
$(PORTS:%=for-%): for-%:
	@scripts/install-packages build ports
	@compiler=$$(scripts/port-compiler $*) && $(MAKE) BUILD=$(BUILD)/$* CC="$$compiler" $(PORT_SETTINGS) $(GOALS)
