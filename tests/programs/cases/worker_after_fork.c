/* A library's fork handler, which runs before ours, starts a thread in the child. The program also finds the
 * auxiliary vector after its environment, and blocks every signal by a raw system call.
 *
 * stdout: done
 * check: share restarted 50 10
 * check: share main;raw_masked 50 10
 */
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

static pthread_t worker;
FRAME void *restarted(void *unused)
{
    burn(150);
    return unused;
}
FRAME void raw_masked(void)
{
    burn(150);
}
static void restart(void)
{
    CHECK(pthread_create(&worker, NULL, restarted, NULL) == 0);
}
static void register_early(void)
{
    pthread_atfork(NULL, NULL, restart);
}
__attribute__((used, section(".preinit_array"))) static void (*const early)(void) = register_early;
int main(int argc, char **argv, char **environment)
{
    CHECK(argc == 1 && argv[0]);
    while (*environment++) {
    }
    const ElfW(auxv_t) *entry = (const void *)environment;
    while (entry->a_type != AT_NULL && entry->a_type != AT_PAGESZ)
        entry++;
    CHECK((long)entry->a_un.a_val == sysconf(_SC_PAGESIZE));
    if (fork() == 0)
        _exit(pthread_join(worker, NULL));
    int status;
    unsigned long long all = ~0ULL;
    CHECK(wait(&status) > 0 && status == 0 &&
          syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all) == 0);
    raw_masked();
    puts("done");
    return 0;
}
