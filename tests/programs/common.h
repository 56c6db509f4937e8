/* What the target programs share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that is never inlined, cloned or merged. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
#define INLINE static inline __attribute__((always_inline))
#define NO_TAIL_CALL() __asm__ volatile("")
#define CHECK(condition) \
    ((condition) ? (void)0 : (printf("failed: line %d: %s\n", __LINE__, #condition), exit(1)))

INLINE double clock_ms(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

INLINE double cpu_ms(void)
{
    return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

INLINE double wall_ms(void)
{
    return clock_ms(CLOCK_MONOTONIC);
}

INLINE void spin(int turns)
{
    for (int i = 0; i < turns; i++)
        __asm__ volatile("");
}

/* Spends this much of the thread's CPU time inside the calling function. */
INLINE void burn(double ms)
{
    for (double end = cpu_ms() + ms; cpu_ms() < end;)
        spin(200000);
}
