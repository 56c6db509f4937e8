/* C++ names: a template's member, inlined into a function that is local to the file. */
#include "common.h"

namespace shapes
{
template <typename T> struct Grid {
    volatile T cell;

    __attribute__((always_inline)) void fill(T turns)
    {
        for (T i = 0; i < turns; i++)
            cell = cell + i;
    }
};

namespace
{
INLINE void paint(Grid<unsigned> &grid, unsigned turns)
{
    grid.fill(turns);
    grid.cell = 0;
}

__attribute__((noinline)) void draw(unsigned turns)
{
    Grid<unsigned> grid = {};
    paint(grid, turns);
}
} // namespace
} // namespace shapes

int main()
{
    for (double end = cpu_ms() + 100; cpu_ms() < end;)
        shapes::draw(200000);
}
