/* Reads the live recording that a killed process leaves, and names it. */
#include "launcher/saved/bounds.h"
#include "shared/recording/reader.h"
#include "shared/symbols/names.h"
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct profile raw, named;
    profile_init(&raw);
    profile_init(&named);
    if (!recording_read_all(data, size, &raw) && !saved_check_numbers(&raw)) {
        for (uint32_t i = 1; i < raw.modules.count; i++) /* a mutated path must not lead to a real file */
            raw.modules.items[i].path = "/nonexistent/module";
        struct settings settings;
        settings_init(&settings);
        struct names names = {.settings = &settings};
        names_resolve(&names, &raw, (struct names_detail){.lines = true}, &named);
        names_free(&names);
        exercise_profile(&named);
    }
    profile_free(&named);
    profile_free(&raw);
    return 0;
}
