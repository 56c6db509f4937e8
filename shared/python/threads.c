#include "shared/python/threads.h"

enum { MOST_STEPS = 1 << 15, STATUS_ACTIVE = 1 << 4 };

static uint64_t read_word(const struct python_runtime *runtime, struct python_memory *memory,
                          uint64_t address)
{
    return python_read_number(memory, address, runtime->layout.word_size);
}

uint64_t python_threads_next(struct python_threads *threads)
{
    const struct python_runtime *runtime = threads->runtime;
    const struct python_offsets *at = &runtime->layout.at;
    struct python_memory *memory = threads->memory;
    if (threads->state)
        threads->state = read_word(runtime, memory, threads->state + at->thread_next);
    while (threads->steps < MOST_STEPS) {
        uint64_t link = threads->steps++ ? threads->interpreter + at->interpreter_next
                                         : runtime->address + at->runtime_interpreters;
        if (threads->state)
            return threads->state;
        threads->interpreter = read_word(runtime, memory, link);
        if (threads->interpreter)
            threads->state = read_word(runtime, memory, threads->interpreter + at->interpreter_threads);
        else
            threads->steps = MOST_STEPS;
    }
    return threads->state = 0;
}

bool python_has_subinterpreters(const struct python_runtime *runtime, struct python_memory *memory)
{
    const struct python_offsets *at = &runtime->layout.at;
    uint64_t newest = read_word(runtime, memory, runtime->address + at->runtime_interpreters);
    return newest && read_word(runtime, memory, newest + at->interpreter_next);
}

uint64_t python_finalizing_thread(const struct python_runtime *runtime, struct python_memory *memory)
{
    return read_word(runtime, memory, runtime->address + runtime->layout.at.runtime_finalizing);
}

bool python_thread_matches(const struct python_runtime *runtime, struct python_memory *memory, uint64_t state,
                           struct python_thread_key key)
{
    const struct python_offsets *at = &runtime->layout.at;
    if (!key.pthread_low)
        return at->thread_native_id &&
               read_word(runtime, memory, state + at->thread_native_id) == (uint64_t)key.tid;
    uint64_t pthread = read_word(runtime, memory, state + at->thread_id);
    return pthread >= key.pthread_low && pthread <= key.pthread_high;
}

bool python_thread_holds_gil(const struct python_runtime *runtime, struct python_memory *memory,
                             uint64_t state)
{
    const struct python_offsets *at = &runtime->layout.at;
    if (at->thread_status)
        return python_read_number(memory, state + at->thread_status, 1) & STATUS_ACTIVE;
    return read_word(runtime, memory, runtime->address + at->runtime_gil_holder) == state &&
           python_read_number(memory, runtime->address + at->runtime_gil_locked, 4) == 1;
}
