#define _FILE_OFFSET_BITS 64
#include "launcher/python/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "shared/base/format.h"
#include "shared/base/hash.h"
#include "shared/base/sys.h"

/* 0 if it cannot be read. */
static uint64_t hash_image(int pid)
{
    char path[32], vector[1024];
    format_string(path, sizeof path, "/proc/%d/auxv", pid);
    long size = sys_read_file(path, vector, sizeof vector);
    return size > 0 ? hash_bytes(0, vector, (size_t)size) : 0;
}

int python_remote_open(struct python_remote *remote, int pid)
{
    char path[32];
    format_string(path, sizeof path, "/proc/%d/mem", pid);
    uint64_t image = hash_image(pid);
    int fd = sys_open(path, O_RDONLY, 0);
    *remote = (struct python_remote){.pid = pid, .memory_fd = fd, .image = image};
    return MIN_OF(fd, 0);
}

void python_remote_close(struct python_remote *remote)
{
    if (remote->memory_fd >= 0)
        sys_close(remote->memory_fd);
    remote->memory_fd = -1;
}

bool python_remote_is_gone(const struct python_remote *remote)
{
    /* An address that is not mapped gives an error, and an image that is no more gives the end of the file.
     */
    char byte;
    if (remote->memory_fd < 0 || pread(remote->memory_fd, &byte, 1, 0) == 0)
        return true;
    /* A child of vfork leaves an image that lives on in its parent. */
    uint64_t image = hash_image(remote->pid);
    return image && image != remote->image;
}

/* The kernel's work goes by the piece more than by the byte. */
static unsigned join_neighbours(struct iovec *joined, const struct iovec *pieces, unsigned count)
{
    unsigned last = 0;
    joined[0] = pieces[0];
    for (unsigned i = 1; i < count; i++) {
        if ((uintptr_t)joined[last].iov_base + joined[last].iov_len == (uintptr_t)pieces[i].iov_base)
            joined[last].iov_len += pieces[i].iov_len;
        else
            joined[++last] = pieces[i];
    }
    return last + 1;
}

/* Returns how many bytes came before the first piece that failed. */
static size_t read_pieces(struct python_remote *remote, const struct iovec *to, const struct iovec *from,
                          unsigned count)
{
    if (!remote->by_file) {
        struct iovec joined[IOV_MAX];
        ssize_t size =
            process_vm_readv(remote->pid, to, count, joined, join_neighbours(joined, from, count), 0);
        if (size >= 0 || errno == EFAULT)
            return (size_t)MAX_OF(size, 0);
        /* ESRCH too: the file still serves once the first thread has exited. */
        remote->by_file = true;
    }
    size_t done = 0;
    for (unsigned i = 0; i < count; done += to[i++].iov_len)
        if (pread(remote->memory_fd, to[i].iov_base, to[i].iov_len, (off_t)(uintptr_t)from[i].iov_base) !=
            (ssize_t)to[i].iov_len)
            break;
    return done;
}

void python_transfer_finish(struct python_transfer *transfer)
{
    for (unsigned next = 0; next < transfer->count; next++) {
        size_t size =
            read_pieces(transfer->remote, &transfer->to[next], &transfer->from[next], transfer->count - next);
        while (next < transfer->count && size >= transfer->to[next].iov_len)
            size -= transfer->to[next++].iov_len;
        if (next < transfer->count)
            *transfer->failures[next] = true;
    }
    transfer->count = 0;
}

void python_transfer_add(struct python_transfer *transfer, uint64_t address, void *bytes, size_t size,
                         bool *failed)
{
    if (address != (uintptr_t)address) {
        *failed = true;
        return;
    }
    if (transfer->count == IOV_MAX)
        python_transfer_finish(transfer);
    transfer->to[transfer->count] = (struct iovec){bytes, size};
    transfer->from[transfer->count] = (struct iovec){(void *)(uintptr_t)address, size};
    transfer->failures[transfer->count++] = failed;
}
