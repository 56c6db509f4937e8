#include "launcher/outside/machine.h"

#include <sys/socket.h>
#include <sys/syscall.h>

bool machine_own_call_is_fragile(long number, const uint64_t arguments[6])
{
    switch (number) {
    case SYS_recvfrom:
        return arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return arguments[2] & MSG_WAITALL;
    case SYS_write:
    case SYS_writev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_recvmmsg:
    case SYS_sendfile:
    case SYS_splice:
    case SYS_io_getevents:
    case SYS_close:
    case MACHINE_IO_URING_ENTER:
        return true;
    default:
        return false;
    }
}
