/* Time zones, from the system's database. */
#pragma once

#include "common/base/error.h"
#include "common/base/memory.h"

/* It lives as long as its arena. */
struct mr_zone;

/* `name` is as Asia/Shanghai, UTC, or a fixed offset such as +08:00. */
int mr_zone_open(struct mr_arena *arena, const char *name, struct mr_zone **zone,
                 struct mr_error *error);
/* Seconds east of UTC at an instant, which is in seconds since 1970. */
int32_t mr_zone_offset(struct mr_zone *zone, int64_t instant);
/* The same when the zone's clocks show this time. Of a time that comes twice, it is the later. */
int32_t mr_zone_offset_at_clock(struct mr_zone *zone, int64_t clock);
