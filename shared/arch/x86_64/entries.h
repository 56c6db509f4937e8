/* What interposers need of this architecture. libprofile/core/real.h tells what each macro is for. */
#pragma once

#define ARCH_BLOCKING_CALLS(X)
#define ARCH_TIME64_ENTRY(name, function) _Static_assert(sizeof(time_t) == 8, "there is one form only")

#define ARCH_ENTRY(name, declaration) EXPORT declaration __asm__(#name)

#define ARCH_JUMPING_ENTRY(name, chooser)                                                                   \
    __asm__(".pushsection .text; .globl " #name "; .type " #name ", @function\n" #name ": .cfi_startproc\n" \
            "    endbr64\n"                                                                                 \
            "    sub $24, %rsp; .cfi_adjust_cfa_offset 24\n"                                                \
            "    mov %rdi, (%rsp); mov %rsi, 8(%rsp); call " #chooser                                       \
            "; mov (%rsp), %rdi; mov 8(%rsp), %rsi\n"                                                       \
            "    add $24, %rsp; .cfi_adjust_cfa_offset -24\n"                                               \
            "    jmp *%rax; .cfi_endproc\n"                                                                 \
            ".size " #name ", . - " #name "; .popsection")
