# What the library's build has beyond the rest.

# A frame-pointer walk must get through the frames that we put under main and each thread.
$(addprefix $(BUILD)/libprofile/,entry/main.o interpose/threads.o interpose/notifications.o): \
	OBJECT_FLAGS += -fno-omit-frame-pointer

# The functions that core/sanitizers.c stands in for.
WRAPPED = $$($(NM) $(BUILD)/libprofile/core/sanitizers.o | sed -n 's/.* __wrap_/-Wl,--wrap=/p')

# The proof that the handler is signal-safe. main.o is left out since its constructor would count as an entry point.
all: $(BUILD)/signal-safety.ok
$(BUILD)/signal-safety.ok: libprofile/signal-safe.txt $(SHARED_OBJECTS) \
		$(filter-out %/entry/main.o,$(LIBRARY_OBJECTS)) $(DEMANGLERS)
	scripts/check-signal-safety "$(CC) $(CFLAGS)" $(NM) $^ -lgcc -l:libc_nonshared.a
	@touch $@
