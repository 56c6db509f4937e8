"""Real programs with real work."""

from pathlib import Path

SQLITE = "sqlite3", ":memory:", (
    "with recursive c(x) as (select 1 union all select x + 1 from c where x < 2400000) "
    "select count(*), sum(n) from (select hex(x * x % 7919) k, count(*) n from c group by k order by k)")
NODE = "node", "-e", (
    "function f(n) { return n < 2 ? n : f(n - 1) + f(n - 2) }"
    "let s = 0; for (let i = 0; i < 500; i++) s += f(27) + JSON.stringify(Array(5000).fill({i})).length")


def clang() -> tuple[str, ...]:
    Path("work.cpp").write_text(
        "#include <map>\n#include <regex>\nbool f(std::string s) { return std::regex_match(s, std::regex(s)); }\n")
    return "clang++", "-O2", "-c", "work.cpp"
