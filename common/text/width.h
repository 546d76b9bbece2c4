/* How much room text takes on a terminal. */
#pragma once

#include "common/base/slice.h"

/* In cells: 2 for a Chinese character, none for a combining mark. */
size_t mr_text_width(struct mr_slice text);
