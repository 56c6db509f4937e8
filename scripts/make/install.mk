# make install, uninstall, dist and deb. Nothing that is installed holds the prefix, so it can be moved.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
CC_FOR_BUILD ?= cc
VERSION := $(shell sed -n 's/.*define PROF_VERSION "\(.*\)"/\1/p' shared/settings/settings.h)
PACKAGE := $(BUILD)/package
DIST_NAME := prof-$(VERSION)-$(ARCH)
TARBALL := $(BUILD)/$(DIST_NAME).tar.gz

# Where the tarball keeps the libraries that it brings. An RPATH, unlike a RUNPATH, serves theirs too.
BUNDLE_PATH := -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/prof'

$(PACKAGE)/fill_in: scripts/package/fill_in.c
	@mkdir -p $(@D)
	$(CC_FOR_BUILD) -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) -MMD -MP $< -o $@

FILLED_IN := $(addprefix $(PACKAGE)/,prof.1 prof.bash prof.zsh)
all: $(FILLED_IN)
$(FILLED_IN): $(PACKAGE)/%: scripts/package/%.in $(PACKAGE)/fill_in
	sed 's/@VERSION@/$(VERSION)/' $< | $(PACKAGE)/fill_in >$@

# Calls a function with the mode, the source and the place of each file.
define each_installed
$(call $(1),755,$(BUILD)/prof,$(PREFIX)/bin/prof)
$(call $(1),644,$(BUILD)/libprofile.so,$(LIBDIR)/libprofile.so)
$(call $(1),644,libprofile/libprofile.h,$(PREFIX)/include/libprofile.h)
$(call $(1),644,$(PACKAGE)/prof.1,$(PREFIX)/share/man/man1/prof.1)
$(call $(1),644,$(PACKAGE)/prof.bash,$(PREFIX)/share/bash-completion/completions/prof)
$(call $(1),644,$(PACKAGE)/prof.zsh,$(PREFIX)/share/zsh/$(ZSH_FUNCTIONS)/_prof)
$(foreach page,$(wildcard README.md docs/*),$(call $(1),644,$(page),$(PREFIX)/share/doc/prof/$(page))
)
endef
ZSH_FUNCTIONS ?= site-functions
PKGCONFIG_FILE = $(DESTDIR)$(LIBDIR)/pkgconfig/libprofile.pc
install_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = rm -f "$(DESTDIR)$(3)"
# The loader finds a library in a folder such as /usr/local/lib only through its cache.
REFRESH_LOADER_CACHE = if [ -z "$(DESTDIR)" ] && ldconfig -NXv 2>/dev/null | grep -q "^$(abspath $(LIBDIR)):"; \
	then ldconfig -X || true; fi

.PHONY: install uninstall dist deb
install: all
	$(call each_installed,install_file)
	install -D -m 644 scripts/package/libprofile.pc.in "$(PKGCONFIG_FILE)"
	@sed -i -e 's/@VERSION@/$(VERSION)/' -e "s|@PKGCONFIG_TO_INCLUDE@|$$(realpath -ms \
		--relative-to="$(LIBDIR)/pkgconfig" "$(PREFIX)/include")|" "$(PKGCONFIG_FILE)"
	@$(REFRESH_LOADER_CACHE)

uninstall:
	$(call each_installed,remove_file)
	rm -f "$(PKGCONFIG_FILE)"
	@for folder in prof/docs prof; do rmdir "$(DESTDIR)$(PREFIX)/share/doc/$$folder" 2>/dev/null || true; done
	@$(REFRESH_LOADER_CACHE)

dist: all
	@rm -rf $(PACKAGE)/$(DIST_NAME)
	@$(MAKE) -s install DESTDIR=$(PACKAGE) PREFIX=/$(DIST_NAME) LIBDIR=/$(DIST_NAME)/lib
	@scripts/package/bundle $(PACKAGE)/$(DIST_NAME) $(LIBIBERTY) $(CC) $(CFLAGS)
	@tar -C $(PACKAGE) --owner=0 --group=0 --mode=go=rX --sort=name -czf $(TARBALL) $(DIST_NAME)
	@echo "$(TARBALL) needs glibc $$(scripts/package/needed-glibc $(PACKAGE)/$(DIST_NAME)) or later."

deb: all
	@rm -rf $(PACKAGE)/deb
	@$(MAKE) -s install DESTDIR=$(PACKAGE)/deb PREFIX=/usr ZSH_FUNCTIONS=vendor-completions \
		LIBDIR=/usr/lib/$(MULTIARCH)
	@scripts/package/deb $(PACKAGE)/deb $(VERSION) $(ARCH) $(BUILD)
