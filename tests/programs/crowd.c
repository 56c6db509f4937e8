/* Many threads or processes, in one of these ways:
 *
 *   crowd idle|locked THREADS SECONDS   wait on a condition or a mutex; prints the CPU seconds used
 *   crowd threads|processes COUNT       short lives in turn; prints its use of memory, timers and disk twice
 *   crowd fork MEGABYTES                forks while holding that much memory
 */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/common.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
FRAME void *idle(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (pthread_cond_wait(&never, &mutex) == 0) {
    }
    return unused;
}
FRAME void *locked(void *unused)
{
    pthread_mutex_lock(&mutex);
    return unused;
}
FRAME void *brief(void *unused)
{
    spin(20000);
    return unused;
}
static void print_use(void)
{
    char command[256];
    snprintf(command, sizeof command,
             "echo $(awk '/VmRSS/ {print $2}' /proc/%d/status /proc/%d/status) $(grep -c ^ID "
             "/proc/%d/timers) $(du -sk $TMPDIR)",
             getpid(), getppid(), getpid());
    CHECK(usleep(200000) == 0 && system(command) == 0);
}
static void live_briefly(int as_process)
{
    pthread_t thread;
    int status;
    if (!as_process) {
        CHECK(pthread_create(&thread, NULL, brief, NULL) == 0 && pthread_join(thread, NULL) == 0);
        return;
    }
    if (fork() == 0) {
        brief(NULL);
        execl("/bin/true", "true", (char *)NULL);
        _exit(1);
    }
    CHECK(wait(&status) > 0 && status == 0);
}
int main(int argc, char **argv)
{
    CHECK(argc > 2);
    long count = strtol(argv[2], NULL, 10);
    if (argc > 3) {
        pthread_t thread;
        if (*argv[1] == 'l')
            pthread_mutex_lock(&mutex);
        for (long i = 0; i < count; i++)
            CHECK(pthread_create(&thread, NULL, *argv[1] == 'l' ? locked : idle, NULL) == 0);
        CHECK(sleep((unsigned)strtol(argv[3], NULL, 10)) == 0);
        printf("%f\n", clock_ms(CLOCK_PROCESS_CPUTIME_ID) / 1000);
    } else if (*argv[1] == 'f') {
        char *memory =
            mmap(NULL, (size_t)count << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(memory != MAP_FAILED);
        madvise(memory, (size_t)count << 20, MADV_NOHUGEPAGE);
        memset(memory, 1, (size_t)count << 20);
        for (int i = 0; i < 3; i++)
            live_briefly(1);
    } else {
        for (long i = 1; i <= count; i++) {
            live_briefly(*argv[1] == 'p');
            if (i == count / 5 || i == count)
                print_use();
        }
    }
    return 0;
}
