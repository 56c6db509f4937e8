/* The CRC-32 of gzip and of ELF debug links. */
#pragma once

#include "shared/base/macros.h"

/* Extends a checksum, which starts as 0. Each call first spends a few microseconds on a table. */
uint32_t crc32_add(uint32_t crc, const void *bytes, size_t size);
