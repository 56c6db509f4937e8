/* usage: locked_down cmd args...
 * Runs cmd with ptrace, perf_event_open, process_vm_readv and process_vm_writev
 * failing with EPERM. Whatever cmd starts inherits the filter. */
#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define IF_EQUAL(value, skip_yes, skip_no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, skip_yes, skip_no)

/* Denies four call numbers on one architecture; any other goes on to the next block. */
#define DENY(audit_arch, a, b, c, d)                                                        \
    LOAD(arch), IF_EQUAL(audit_arch, 0, 7), LOAD(nr), IF_EQUAL(a, 4, 0), IF_EQUAL(b, 3, 0), \
        IF_EQUAL(c, 2, 0), IF_EQUAL(d, 1, 0), RETURN(SECCOMP_RET_ALLOW), RETURN(SECCOMP_RET_ERRNO | EPERM)

static struct sock_filter filter[] = {
    /* ptrace, perf_event_open, process_vm_readv, process_vm_writev */
    DENY(AUDIT_ARCH_X86_64, 101, 298, 310, 311),
    DENY(AUDIT_ARCH_I386, 26, 336, 347, 348),
    DENY(AUDIT_ARCH_AARCH64, 117, 241, 270, 271),
    RETURN(SECCOMP_RET_ALLOW),
};

int main(int argc, char **argv)
{
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};

    if (argc < 2) {
        fputs("usage: locked_down cmd args...\n", stderr);
        return 125;
    }
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0 ||
        prctl(PR_SET_SECCOMP, (long)SECCOMP_MODE_FILTER, &program) != 0) {
        perror("locked_down: seccomp");
        return 125;
    }
    execvp(argv[1], argv + 1);
    int status = errno == ENOENT ? 127 : 126;
    perror(argv[1]);
    return status;
}
