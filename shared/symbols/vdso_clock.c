#include "shared/symbols/vdso_clock.h"

#include "shared/base/sys.h"
#include "shared/symbols/vdso.h"

void vdso_clock_install(void)
{
    struct elf_file file;
    struct elf_symbol symbol;
    if (!vdso_open_own(&file) || (!elf_file_find_symbol(&file, "__vdso_clock_gettime", &symbol) &&
                                  !elf_file_find_symbol(&file, "__kernel_clock_gettime", &symbol)))
        return;
    const uint8_t *function = file.image.bytes + (symbol.value - file.image.start);
    sys_fast_clock = (__typeof__(sys_fast_clock))(uintptr_t)function;
}
