/* A small program, whose ELF file the fuzz targets take apart. */
#include <stdio.h>

__attribute__((noinline)) static int greet(const char *name)
{
    return printf("hello, %s\n", name) < 0;
}

int main(int argc, char **argv)
{
    return greet(argv[argc - 1]) + 1;
}
