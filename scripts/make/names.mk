# The demanglers come from a copy of libiberty whose calls to malloc and stdio lead to
# shared/symbols/libiberty.c instead, since they run inside other people's programs. None of it is exported.

LIBIBERTY ?= $(shell $(CC) $(CFLAGS) -print-file-name=libiberty.a)
LIBIBERTY_RENAMES := cplus_demangle_v3_callback=libiberty_cpp_callback \
	rust_demangle_callback=libiberty_rust_callback \
	$(foreach name,malloc realloc free sprintf snprintf,$(name)=libiberty_$(name)) \
	$(foreach name,sprintf_chk snprintf_chk,__$(name)=libiberty_$(name))

SHARED_EXTRAS += $(BUILD)/demanglers.a
override LDFLAGS += -Wl,--exclude-libs,demanglers.a
LAUNCHER_LIBRARIES += -ldl

$(BUILD)/demanglers.a: scripts/make/names.mk
	@test -f "$(LIBIBERTY)" || { echo "libiberty.a is missing: run scripts/install-packages build" >&2; exit 1; }
	@mkdir -p $(@D)
	$(OBJCOPY) $(LIBIBERTY_RENAMES:%=--redefine-sym %) $(LIBIBERTY) $@

NAME_ADDRESSES := $(BUILD)/tests/tools/name_addresses
unit-programs: $(NAME_ADDRESSES)
$(NAME_ADDRESSES): %: %.o $(filter $(BUILD)/launcher/dwarf/%,$(LAUNCHER_OBJECTS)) $(BUILD)/libshared.a \
		$(BUILD)/demanglers.a
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -ldl -o $@
