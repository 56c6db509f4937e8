/* The thread states of all the interpreters in a process. Their lists can change while they are read, so a
 * walk may miss some; it always ends. */
#pragma once

#include "shared/python/runtime.h"

/* Set the first two fields and zero the rest. */
struct python_threads {
    const struct python_runtime *runtime;
    struct python_memory *memory;
    uint64_t interpreter, state;
    uint32_t steps;
};

/* The next thread state, or 0. The newest interpreter's come first. */
uint64_t python_threads_next(struct python_threads *threads);
bool python_has_subinterpreters(const struct python_runtime *runtime, struct python_memory *memory);

/* Once the interpreter is shutting down, the state of the thread that does it; else 0. The states and frames
 * of the others are then being freed. */
uint64_t python_finalizing_thread(const struct python_runtime *runtime, struct python_memory *memory);

/* How to know a thread of the kernel's by its thread state. */
struct python_thread_key {
    uint64_t pthread_low, pthread_high; /* its pthread_t lies between these, inclusive; 0 if unknown */
    int tid;                            /* else this is used, from 3.11 on: its id in its own namespace */
};

bool python_thread_matches(const struct python_runtime *runtime, struct python_memory *memory, uint64_t state,
                           struct python_thread_key key);
/* Whether the thread holds the GIL; in a free-threaded build, whether it is attached to its interpreter. */
bool python_thread_holds_gil(const struct python_runtime *runtime, struct python_memory *memory,
                             uint64_t state);
