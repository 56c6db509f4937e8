#include "launcher/outside/machine.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "arch/abi.h"

enum { CODE_SEGMENT_32 = 0x23 };
/* The kernel's own results for a call that is to start again. They reach only tracers. */
enum { RESTART_FIRST = 512, RESTART_UNLESS_HANDLED = 514, RESTART_LAST = 516 };
/* Call numbers of 32-bit programs. */
enum {
    I386_WRITE = 4,
    I386_CLOSE = 6,
    I386_SOCKETCALL = 102,
    I386_WRITEV = 146,
    I386_SENDFILE = 187,
    I386_SENDFILE64 = 239,
    I386_SPLICE = 313,
    I386_SENDTO = 369,
    I386_SENDMSG = 370,
    I386_RECVFROM = 371,
};

static const struct unwind_abi abi_32 = {
    .word_size = 4, .stack_pointer = 4, .frame_pointer = 5, .code_address_mask = UINT32_MAX};

const struct unwind_abi *arch_abi_for(unsigned word_size)
{
    return word_size == 8 ? arch_own_abi() : &abi_32;
}

/* Perf's order, which is ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15, serves for ptrace too. */
enum { PLACE_OF_PC = 8 };
const uint64_t arch_perf_register_mask = ((2u << PERF_REG_X86_IP) - 1) | 0xFFu << PERF_REG_X86_R8;

void arch_perf_registers(const struct unwind_abi *abi, const uint64_t *values,
                         struct unwind_registers *registers)
{
    static const uint8_t places_64[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
    static const uint8_t places_32[] = {0, 2, 3, 1, 7, 6, 4, 5};
    const uint8_t *places = abi == arch_own_abi() ? places_64 : places_32;
    unsigned count = abi == arch_own_abi() ? sizeof places_64 : sizeof places_32;
    *registers = (struct unwind_registers){.pc = values[PLACE_OF_PC] & abi->code_address_mask,
                                           .known = (1u << count) - 1};
    for (unsigned number = 0; number < count; number++)
        registers->values[number] = values[places[number]] & abi->code_address_mask;
}

bool arch_read_thread(int tid, bool mend_wait, struct arch_thread *thread)
{
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) != 0)
        return false;
    bool narrow = r.cs == CODE_SEGMENT_32;
    const uint64_t values[] = {r.rax, r.rbx, r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp, r.rip,
                               r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
    thread->abi = narrow ? &abi_32 : arch_own_abi();
    arch_perf_registers(thread->abi, values, &thread->registers);

    int number = (int)r.orig_rax;
    long error = narrow ? -(long)(int)r.rax : (long)-r.rax;
    bool suspended = error == EINTR || (error >= RESTART_FIRST && error <= RESTART_LAST);
    thread->call = number < 0 ? ARCH_NO_CALL : suspended ? ARCH_CALL_SUSPENDED : ARCH_CALL_FINISHED;
    /* close has given up its descriptor even when it fails. */
    if (mend_wait && number >= 0 && error == EINTR && number != (narrow ? I386_CLOSE : SYS_close))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), -(long)RESTART_UNLESS_HANDLED);
    return true;
}

static bool is_fragile_32(long number, const uint64_t arguments[6])
{
    return number == I386_WRITE || number == I386_WRITEV || number == I386_SOCKETCALL ||
           number == I386_SENDTO || number == I386_SENDMSG || number == I386_SENDFILE ||
           number == I386_SENDFILE64 || number == I386_SPLICE || number == MACHINE_IO_URING_ENTER ||
           (number == I386_RECVFROM && arguments[3] & MSG_WAITALL);
}

bool arch_call_is_fragile(const struct unwind_abi *abi, long number, const uint64_t arguments[6])
{
    return abi == &abi_32 ? is_fragile_32(number, arguments) : machine_own_call_is_fragile(number, arguments);
}
