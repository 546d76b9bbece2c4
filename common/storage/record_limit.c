#include "common/storage/record_limit.h"

#include <stdio.h>

struct mr_record_limit mr_record_limit = {MR_RECORD_SIZE_MAX, SIZE_MAX, .held_once_size = SIZE_MAX};

const char *mr_record_limit_text(void)
{
    static char text[96];
    size_t size = mr_record_limit.size;
    (void)snprintf(text, sizeof text, "the limit of %zu MiB%s", size / MR_MIB,
                   size < MR_RECORD_SIZE_MAX ? " that the worker's --memory sets" : "");
    return text;
}
