/* A shared library with each kind of PLT entry. It needs no libc, so clang builds it for any machine. */
void imported(void);
void also_imported(void);
void address_taken(void);
void *call_all(void);

static void chosen(void)
{
}

__attribute__((used)) static void (*choose(void))(void)
{
    return chosen;
}

__attribute__((ifunc("choose"))) void pick(void);

void *call_all(void)
{
    imported();
    also_imported();
    address_taken();
    pick();
    return (void *)address_taken;
}
