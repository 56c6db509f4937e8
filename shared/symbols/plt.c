/* Names for PLT entries. An entry jumps through a slot of the GOT, and the relocation that fills the slot
 * says where to. Decoding the jump, rather than counting entries, serves every linker's layout. */
#include <elf.h>
#include <string.h>

#include "shared/base/map.h"
#include "shared/base/text.h"
#include "shared/symbols/demangle.h"
#include "shared/symbols/tables.h"

enum { MOST_SECTIONS_READ = 8 }; /* of each kind; no linker makes more than four */

struct relocation {
    uint64_t slot, symbol, type, addend;
};

/* What a slot leads to: a symbol, or else whatever the resolver of an indirect function chooses. */
struct target {
    const char *symbol;
    uint64_t resolver;
};

struct plt {
    const struct elf_file *file;
    struct arena *arena;
    uint32_t *target_numbers; /* by the lookup's index; 0 outside the PLT */
    VECTOR(struct target) targets;
    struct map by_slot;
    uint32_t unknown_count;
};

static struct relocation take_relocation(const struct elf_file *file, struct cursor *entries, bool has_addend)
{
    unsigned word = file->image.word_size, type_bits = word == 8 ? 32 : 8;
    struct relocation relocation = {.slot = cursor_number(entries, word)};
    uint64_t info = cursor_number(entries, word);
    relocation.symbol = info >> type_bits;
    relocation.type = info & ((UINT64_C(1) << type_bits) - 1);
    relocation.addend = has_addend ? cursor_number(entries, word) : 0;
    return relocation;
}

static bool skip_bytes(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    struct cursor ahead = *code;
    const uint8_t *found = cursor_take(&ahead, size);
    return found && memcmp(found, bytes, size) == 0 && cursor_take(code, size);
}

/* Beside a .plt.sec, an entry of .plt only pushes the number (on i386, the offset) of its relocation. */
static uint64_t slot_of_lazy_entry(const struct elf_file *file, uint64_t pushed)
{
    struct cursor entries = elf_file_at(file, elf_file_dynamic(file, DT_JMPREL));
    cursor_seek(&entries, file->image.machine == EM_386 ? pushed : pushed * 3 * file->image.word_size);
    return cursor_number(&entries, file->image.word_size);
}

static uint64_t x86_slot(const struct elf_file *file, const struct elf_section *section, uint64_t offset)
{
    /* An entry has 16 bytes, or 8 if it is a jump and a two-byte nop. */
    struct cursor code = section->contents;
    cursor_seek(&code, offset & ~UINT64_C(7));
    bool is_short = (cursor_u64(&code) & UINT64_C(0xFFFF0000000000FF)) == UINT64_C(0x90660000000000FF);
    code = section->contents;
    cursor_seek(&code, offset & ~(uint64_t)(is_short ? 7 : 15));

    bool is_386 = file->image.machine == EM_386;
    skip_bytes(&code, is_386 ? "\xF3\x0F\x1E\xFB" : "\xF3\x0F\x1E\xFA"); /* endbr */

    if (skip_bytes(&code, "\x41\xBB")) /* mold's mov $number, %r11d */
        cursor_take(&code, 4);
    skip_bytes(&code, "\xF2"); /* bnd */

    if (skip_bytes(&code, "\x68")) /* push */
        return slot_of_lazy_entry(file, cursor_u32(&code));
    if (is_386 && skip_bytes(&code, "\xFF\xA3")) /* jmp *offset(%ebx) */
        return (uint32_t)(elf_file_dynamic(file, DT_PLTGOT) + cursor_u32(&code));
    if (!skip_bytes(&code, "\xFF\x25"))
        return 0;
    uint64_t operand = (uint64_t)cursor_signed(&code, 4);
    return is_386 ? (uint32_t)operand : section->address + cursor_offset(&code) + operand;
}

/* An entry is `adrp x16; ldr x17, [x16, offset]; add; br`, at times with a bti before and padding after. */
static uint64_t arm64_slot(const struct elf_section *section, uint64_t offset)
{
    struct cursor code = section->contents;
    cursor_seek(&code, offset &= ~UINT64_C(3));
    if (cursor_u32(&code) == 0xD503245F) /* bti c */
        offset += 4;
    for (unsigned back = 0; back <= 20 && back <= offset; back += 4) {
        code = section->contents;
        cursor_seek(&code, offset - back);
        uint32_t adrp = cursor_u32(&code), ldr = cursor_u32(&code);
        if ((adrp & 0x9F00001F) != 0x90000010 || (ldr & 0xFFC003FF) != 0xF9400211)
            continue;
        int64_t pages = (int32_t)((adrp >> 5 << 13) | (adrp >> 29 & 3) << 11) >> 11;
        uint64_t page = (section->address + offset - back) & ~UINT64_C(0xFFF);
        return page + ((uint64_t)pages << 12) + (ldr >> 10 & 0xFFF) * 8;
    }
    return 0;
}

static void find_slots(struct plt *plt, const struct elf_section *section, struct lookup *lookup)
{
    struct lookup_span span = lookup_span(lookup, section->address, cursor_left(&section->contents));
    for (uint32_t i = span.first; i < span.end; i++) {
        uint64_t offset = lookup->addresses.items[i] - section->address;
        uint64_t slot = plt->file->image.machine == EM_AARCH64 ? arm64_slot(section, offset)
                                                               : x86_slot(plt->file, section, offset);
        if (!slot || lookup->matches[i].name)
            continue;
        uint32_t *number = map_place(&plt->by_slot, plt->arena, slot);
        if (!*number) {
            VECTOR_PUSH(plt->arena, &plt->targets);
            *number = plt->targets.count;
            plt->unknown_count++;
        }
        plt->target_numbers[i] = *number;
    }
}

static bool is_indirect(uint16_t machine, uint64_t type)
{
    return type == (machine == EM_X86_64 ? R_X86_64_IRELATIVE
                    : machine == EM_386  ? R_386_IRELATIVE
                                         : R_AARCH64_IRELATIVE);
}

static void find_targets(struct plt *plt, struct elf_section section)
{
    const struct elf_file *file = plt->file;
    struct elf_symbols imports = elf_file_symbols(file, SHT_DYNSYM);
    while (cursor_left(&section.contents) && plt->unknown_count) {
        struct relocation relocation = take_relocation(file, &section.contents, section.type == SHT_RELA);
        bool indirect = is_indirect(file->image.machine, relocation.type);
        uint32_t number = indirect || relocation.symbol ? map_get(&plt->by_slot, relocation.slot) : 0;
        if (!number)
            continue;
        struct target *target = &plt->targets.items[number - 1];
        plt->unknown_count--;
        if (!indirect) {
            target->symbol = elf_symbol_at(&imports, relocation.symbol).name;
        } else if (section.type == SHT_RELA) {
            target->resolver = relocation.addend;
        } else {
            struct cursor slot = elf_file_at(file, relocation.slot);
            target->resolver = cursor_number(&slot, file->image.word_size);
        }
    }
}

static void name_resolvers(struct plt *plt, const struct symbol_tables *symbols)
{
    struct lookup resolvers = {0};
    for (uint32_t i = 0; i < plt->targets.count; i++)
        if (plt->targets.items[i].resolver)
            lookup_add(&resolvers, plt->arena, plt->targets.items[i].resolver);
    lookup_sort(&resolvers, plt->arena);
    symbols_match(symbols, &resolvers);
    for (uint32_t i = 0; i < plt->targets.count; i++)
        if (plt->targets.items[i].resolver)
            plt->targets.items[i].symbol = lookup_match_of(&resolvers, plt->targets.items[i].resolver)->name;
}

void plt_match(const struct elf_file *file, const struct symbol_tables *symbols, struct lookup *lookup,
               struct arena *arena)
{
    uint16_t machine = file->image.machine;
    if (machine != EM_X86_64 && machine != EM_386 && machine != EM_AARCH64)
        return;
    struct plt plt = {file, arena, .target_numbers = ARENA_NEW(arena, uint32_t, lookup->addresses.count)};
    for (uint32_t i = 1, read = 0; i < file->section_count && read < MOST_SECTIONS_READ; i++) {
        struct elf_section section = elf_file_section(file, i);
        if (text_starts_with(section.name, ".plt") || text_equal(section.name, ".iplt")) {
            find_slots(&plt, &section, lookup);
            read++;
        }
    }
    /* Backwards: the PLT's own relocations come after the far more numerous others. */
    for (uint32_t i = file->section_count, read = 0; i-- && read < MOST_SECTIONS_READ && plt.unknown_count;) {
        struct elf_section section = elf_file_section(file, i);
        if ((section.type == SHT_RELA || section.type == SHT_REL) && section.flags & SHF_ALLOC) {
            find_targets(&plt, section);
            read++;
        }
    }
    if (!plt.targets.count)
        return;
    name_resolvers(&plt, symbols);
    for (uint32_t i = 0; i < lookup->addresses.count; i++) {
        const char *symbol =
            plt.target_numbers[i] ? plt.targets.items[plt.target_numbers[i] - 1].symbol : NULL;
        if (symbol && *symbol)
            lookup->matches[i] = (struct lookup_match){
                .name = arena_format(arena, "%s@plt", demangle_symbol(arena, symbol)), .verbatim = true};
    }
}
