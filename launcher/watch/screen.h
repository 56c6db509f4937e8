/* The terminal under ncurses, which is loaded only when it is needed. */
#pragma once

#include "shared/base/macros.h"

enum screen_style { SCREEN_PLAIN, SCREEN_STRONG, SCREEN_INVERSE };
/* Beside plain characters. */
enum {
    SCREEN_NO_KEY = -1,
    SCREEN_RESIZED = -2,
    SCREEN_UP = -3,
    SCREEN_DOWN = -4,
    SCREEN_LEFT = -5,
    SCREEN_RIGHT = -6
};

struct screen_size {
    unsigned rows, columns;
};

/* Returns NULL, or why it cannot be used. The terminal stays as it is until something is drawn, and is put
 * back even if prof crashes. */
const char *screen_open(void);
/* False while prof is in the background, where it must leave the terminal alone. */
bool screen_is_ours(void);
bool screen_is_shown(void);
void screen_hide(void);

/* Starts a new picture. */
struct screen_size screen_clear(void);
/* The text must be printable, and fit. */
void screen_put_line(unsigned row, enum screen_style style, const char *text);
void screen_show(void);
/* Never waits. */
int screen_take_key(void);
