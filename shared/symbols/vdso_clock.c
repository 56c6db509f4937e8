#include "shared/symbols/vdso_clock.h"

#include <elf.h>
#include <sys/auxv.h>

#include "shared/base/sys.h"
#include "shared/symbols/elf_file.h"

void vdso_clock_install(void)
{
    const char *start = (const char *)getauxval(AT_SYSINFO_EHDR);
    struct elf_image image;
    struct elf_segment loaded;
    struct elf_file file;
    struct elf_symbol symbol;
    if (start && elf_image_parse(&image, start, SMALLEST_PAGE) &&
        elf_image_find_segment(&image, PT_LOAD, &loaded) &&
        elf_file_parse(&file, start, (size_t)loaded.file_size) &&
        (elf_file_find_symbol(&file, "__vdso_clock_gettime", &symbol) ||
         elf_file_find_symbol(&file, "__kernel_clock_gettime", &symbol)))
        sys_fast_clock = (__typeof__(sys_fast_clock))(uintptr_t)(start + (symbol.value - image.start));
}
