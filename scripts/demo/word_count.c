/* Counts the words of a made-up text. It is slow for a reason that prof's report gives away. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TEXT_WORDS = 300000, VOCABULARY = 3000, WORD_SIZE = 16 };

struct entry {
    char word[WORD_SIZE];
    int count;
};

static struct entry table[VOCABULARY];
static size_t table_size;

static void next_word(char word[WORD_SIZE])
{
    static unsigned state = 1;
    state = state * 1103515245 + 12345;
    snprintf(word, WORD_SIZE, "word%u", (state >> 8) % VOCABULARY);
}

static struct entry *find_word(const char *word)
{
    for (size_t i = 0; i < table_size; i++)
        if (strcmp(table[i].word, word) == 0)
            return &table[i];
    memcpy(table[table_size].word, word, WORD_SIZE);
    return &table[table_size++];
}

static void count_words(void)
{
    char word[WORD_SIZE] = "";
    for (int i = 0; i < TEXT_WORDS; i++) {
        next_word(word);
        find_word(word)->count++;
    }
}

static int by_count(const void *a, const void *b)
{
    return ((const struct entry *)b)->count - ((const struct entry *)a)->count;
}

int main(void)
{
    count_words();
    qsort(table, table_size, sizeof *table, by_count);
    printf("%zu different words; the commonest is %s\n", table_size, table[0].word);
    return 0;
}
