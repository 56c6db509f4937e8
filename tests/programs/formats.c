/* usage: formats FIRST_MS SECOND_MS [hostile|sleep|fork]
 * Runs first_phase and then second_phase, beside a thread called "worker" that runs for 100 ms. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static FRAME void first_phase(double ms)
{
    burn(ms); /* the first hot line */
}

static FRAME void second_phase(double ms)
{
    burn(ms); /* the second hot line: </script><!-- & */
}

static FRAME void take_a_nap(void)
{
    usleep(300000);
    NO_TAIL_CALL();
}

/* Tests give this function another name. */
static FRAME void *work(void *name)
{
    pthread_setname_np(pthread_self(), name);
    burn(100);
    return NULL;
}

int main(int count, char **arguments)
{
    const char *mode = count > 3 ? arguments[3] : "";
    char plain[] = "worker", hostile[] = "</script>\n\xff;\"";
    pthread_t worker;
    CHECK(count > 2);
    CHECK(pthread_create(&worker, NULL, work, strcmp(mode, "hostile") == 0 ? hostile : plain) == 0);
    first_phase(strtod(arguments[1], NULL));
    second_phase(strtod(arguments[2], NULL));
    CHECK(pthread_join(worker, NULL) == 0);
    if (strcmp(mode, "sleep") == 0)
        take_a_nap();
    if (strcmp(mode, "fork") == 0 && fork() == 0)
        first_phase(100);
    wait(NULL);
    return 0;
}
