#include "common/text/size_text.h"

#include <inttypes.h>

const char *mr_size_text(struct mr_arena *arena, uint64_t bytes)
{
    if (bytes < MR_KIB)
        return mr_arena_format(arena, "%" PRIu64 " B", bytes);
    const char *prefix = "KMGT";
    double size = (double)bytes / 1024;
    for (; size >= 1024 && prefix[1] != '\0'; prefix++)
        size /= 1024;
    return mr_arena_format(arena, "%.1f %ciB", size, *prefix);
}
