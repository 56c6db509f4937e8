/* The kernel's own clock_gettime. libc's can be interposed, as by libfaketime, which takes locks and lies. */
#pragma once

/* Has sys_now_ns use it from now on, instead of a system call. */
void vdso_clock_install(void);
