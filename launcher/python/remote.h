/* Reading many pieces of another process's memory in one system call, while it runs. */
#pragma once

#include <limits.h>
#include <sys/uio.h>

#include "shared/base/macros.h"

struct python_remote {
    int pid;
    int memory_fd;  /* /proc/PID/mem, which stays with the image that it was opened on */
    uint64_t image; /* a hash of its auxiliary vector */
    bool by_file;   /* process_vm_readv is refused here */
};

/* Pieces are read in the order in which they were added. None may cross a page's end. */
struct python_transfer {
    struct python_remote *remote;
    unsigned count;
    struct iovec to[IOV_MAX], from[IOV_MAX];
    bool *failures[IOV_MAX];
};

/* Returns 0 or a negative errno. */
int python_remote_open(struct python_remote *remote, int pid);
void python_remote_close(struct python_remote *remote);
/* Whether the process has exited or execed since it was opened. */
bool python_remote_is_gone(const struct python_remote *remote);

static inline void python_transfer_start(struct python_transfer *transfer, struct python_remote *remote)
{
    transfer->remote = remote;
    transfer->count = 0;
}

/* `*failed` is set, by the time that the transfer is finished, if this piece cannot be read. */
void python_transfer_add(struct python_transfer *transfer, uint64_t address, void *bytes, size_t size,
                         bool *failed);
void python_transfer_finish(struct python_transfer *transfer);
