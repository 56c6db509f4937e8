# The demanglers come from a copy of libiberty whose calls to malloc and stdio lead to
# shared/symbols/libiberty.c instead, since they run inside other people's programs. None of it is exported.

LIBIBERTY ?= $(shell $(CC) $(CFLAGS) -print-file-name=libiberty.a)
LIBIBERTY_RENAMES := cplus_demangle_v3_callback=libiberty_cpp_callback \
	rust_demangle_callback=libiberty_rust_callback \
	$(foreach name,malloc realloc free sprintf snprintf,$(name)=libiberty_$(name)) \
	$(foreach name,sprintf_chk snprintf_chk,__$(name)=libiberty_$(name))

override LDFLAGS += -Wl,--exclude-libs,$(notdir $(DEMANGLERS))

$(DEMANGLERS): scripts/make/demanglers.mk
	@test -f "$(LIBIBERTY)" || { echo "libiberty.a is missing: run scripts/install-packages build" >&2; exit 1; }
	@mkdir -p $(@D)
	$(OBJCOPY) $(LIBIBERTY_RENAMES:%=--redefine-sym %) $(LIBIBERTY) $@
