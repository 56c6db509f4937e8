#include <pthread.h>
#include <string.h>

#include "shared/symbols/demangle.h"
#include "tests/unit/unit.h"

static struct arena arena;

#define CHECK_NAME(symbol, name) assert_string_equal(demangle_symbol(&arena, symbol), name)

TEST(copies_and_versions_are_their_function)
{
    CHECK_NAME("parse.cold", "parse");
    CHECK_NAME("parse.cold.12", "parse");
    CHECK_NAME("parse.part.0.isra.3.cold", "parse");
    CHECK_NAME("parse.constprop.0", "parse");
    CHECK_NAME("parse.llvm.A5310EB9", "parse");
    CHECK_NAME("parse.lto_priv.0", "parse");
    CHECK_NAME("parse.__uniq.1234", "parse");
    CHECK_NAME("nested.17", "nested");
    CHECK_NAME("memcpy@@GLIBC_2.14", "memcpy");
    CHECK_NAME("_ZN1a1bEi.isra.0.cold", "a::b");
    CHECK_NAME("_ZNSs4swapERSs@GLIBCXX_3.4", "std::string::swap");
}

TEST(other_dots_stay)
{
    CHECK_NAME("main._omp_fn.1", "main._omp_fn.1");
    CHECK_NAME("main.partition", "main.partition");
    CHECK_NAME(".omp_outlined.", ".omp_outlined.");
    CHECK_NAME("@", "@");
    CHECK_NAME("", "");
}

TEST(cpp_has_no_argument_lists)
{
    CHECK_NAME("_ZNK5shape4areaEd", "shape::area");
    CHECK_NAME("_Z3maxIiET_S0_S0_", "max<int>");
    CHECK_NAME("_ZN12_GLOBAL__N_14workEv", "(anonymous namespace)::work");
    CHECK_NAME("_ZN1aclEi", "a::operator()");
    CHECK_NAME("_ZN1alsIiEEvT_", "a::operator<< <int>");
    CHECK_NAME("_Znwm", "operator new");
    CHECK_NAME("_ZN1a4nameB5cxx11Ev", "a::name");
    CHECK_NAME("_ZThn8_NK1a1bEPFviE", "non-virtual thunk to a::b");
    CHECK_NAME("_ZZNK1a3runEiENKUliE_clEi", "a::run::{lambda(int)#1}::operator()");
    CHECK_NAME("_ZZN1altEiENKUlvE_clEv", "a::operator<::{lambda()#1}::operator()");
    CHECK_NAME("_ZNSt8functionIFviEE4swapERS1_", "std::function<void (int)>::swap");
    CHECK_NAME("_Zbroken", "_Zbroken");
}

TEST(rust_has_no_hashes)
{
    CHECK_NAME("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
    CHECK_NAME("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
    CHECK_NAME("_ZN44_$LT$a..part..T$u20$as$u20$b..clone..Cln$GT$5clone17h0123456789abcdefE",
               "<a::part::T as b::clone::Cln>::clone");
    CHECK_NAME("_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar");
    CHECK_NAME("_RINvC1a1bFG_RL0_hEuE", "a::b::<for<'a> fn(&'a u8)>");
    CHECK_NAME("_RINvCs1234_7mycrate3maxKj2a_E", "mycrate::max::<42>");
    CHECK_NAME("_RNvCs1234_7mycrateu8gdel_5qa", "mycrate::g\xC3\xB6"
                                                "del");
}

static char *repeated(const char *start, const char *piece, size_t count, const char *end)
{
    char *text = arena_alloc(&arena, strlen(start) + strlen(piece) * count + strlen(end) + 1, 1);
    char *at = stpcpy(text, start);
    while (count--)
        at = stpcpy(at, piece);
    stpcpy(at, end);
    return text;
}

TEST(long_symbols_are_demangled_up_to_a_limit)
{
    CHECK_NAME(repeated("_ZN1a1bE", "i", 2000, ""), "a::b");
    const char *longer = repeated("_ZN1a1bE", "i", DEMANGLE_LONGEST_SYMBOL, "");
    CHECK_NAME(longer, longer);
}

/* Each argument is a pair of the one before, so the name doubles `count` times. */
static const char *doubling_symbol(unsigned count)
{
    const char *symbol = "_Z1fI1pIiiE";
    for (unsigned i = 1; i <= count; i++) {
        char previous = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i];
        symbol = arena_format(&arena, "%sS0_IS%c_S%c_E", symbol, previous, previous);
    }
    return arena_format(&arena, "%sEvv", symbol);
}

TEST(a_name_that_explodes_is_cut_or_left_mangled)
{
    const char *cut = demangle_symbol(&arena, doubling_symbol(12));
    assert_memory_equal(cut, "f<p<int, int>, p<p<int, int>, p<int, int> >", 43);
    assert_string_equal(cut + DEMANGLE_LONGEST_NAME, "...");
    CHECK_NAME(doubling_symbol(35), doubling_symbol(35));
    CHECK_NAME("_RXIC1aFGzzzzzzzzzz_EuEuC1a", "_RXIC1aFGzzzzzzzzzz_EuEuC1a");
}

static void *demangle_deep_symbols(void *count)
{
    const char *symbols[] = {
        repeated("_Z1fI", "P", 2030, "iEvv"),
        repeated("_Z1fI", "P", 1000, "iEvv"),
        repeated(repeated("_Z1fI", "1aI", 500, "i"), "E", 501, "vv"),
        repeated(repeated("_Z1fI", "F", 670, "v"), "vE", 670, "Evv"),
        repeated(repeated("_Z1fI", "J", 1000, "i"), "E", 1001, "vv"),
        repeated("_Z1fIX", "nt", 1000, "Li1EEEvv"),
        repeated("_Z1fI", "A_", 1000, "iEvv"),
        repeated("_ZN", "1a", 1000, "Ev"),
        repeated("_Z", "Z", 2030, "1a"),
        repeated("_RIC1a", "R", 2030, "hE"),
        "_RNvB_1a",
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        *(size_t *)count += demangle_symbol(&arena, symbols[i])[0] != '\0';
    return NULL;
}

TEST(deep_symbols_fit_the_stated_stack)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, DEMANGLE_STACK_SIZE);
    pthread_attr_setguardsize(&attributes, 1 << 20);
    pthread_t thread;
    size_t count = 0;
    assert_int_equal(pthread_create(&thread, &attributes, demangle_deep_symbols, &count), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(count, 11);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_and_versions_are_their_function),
        cmocka_unit_test(other_dots_stay),
        cmocka_unit_test(cpp_has_no_argument_lists),
        cmocka_unit_test(rust_has_no_hashes),
        cmocka_unit_test(long_symbols_are_demangled_up_to_a_limit),
        cmocka_unit_test(a_name_that_explodes_is_cut_or_left_mangled),
        cmocka_unit_test(deep_symbols_fit_the_stated_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
