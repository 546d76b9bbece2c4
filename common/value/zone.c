/* The C library knows the rules, but only of the one zone that TZ names, and is slow to ask. So a
 * zone asks it once for each stretch of time that is needed, and keeps the changes of offset. */
#include "common/value/zone.h"

#include <fcntl.h>
#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "common/base/file.h"

#define ZONE_FOLDER "/usr/share/zoneinfo"
#define DAY INT64_C(86400)
#define STRETCH (256 * DAY)
/* No zone changes before the first stretch, and the last 400 years of them repeat for ever. */
#define FIRST_INSTANT (-256 * STRETCH)
#define CYCLE (146097 * DAY)

enum { STRETCHES = 1024 };

struct change {
    int64_t instant;
    int32_t offset;
};

typedef MR_LIST(struct change) changes;

struct mr_zone {
    struct mr_arena *arena;
    const char *path; /* NULL for a fixed offset */
    int32_t offset;
    changes *stretches; /* each starts with the offset at its start */
};

static bool parse_offset(const char *name, int32_t *offset)
{
    if (strcasecmp(name, "UTC") == 0 || strcasecmp(name, "GMT") == 0 || strcmp(name, "Z") == 0)
        return true;
    name += strncasecmp(name, "UTC", 3) == 0 ? 3 : 0;
    if ((name[0] != '+' && name[0] != '-') || !mr_is_digit(name[1]))
        return false;
    char *end;
    long hours = strtol(name + 1, &end, 10), minutes = 0;
    if (end - name == sizeof "+0800" - 1) {
        minutes = hours % 100;
        hours /= 100;
    } else if (end[0] == ':' && mr_is_digit(end[1])) {
        minutes = strtol(end + 1, &end, 10);
    }
    if (*end != '\0' || hours > 15 || minutes > 59)
        return false;
    *offset = (int32_t)((hours * 60 + minutes) * (name[0] == '-' ? -60 : 60));
    return true;
}

static bool is_zone_file(const char *path)
{
    struct mr_file file = {0};
    struct mr_error ignored;
    char magic[4];
    bool is_zone = mr_file_open(&file, path, O_RDONLY, &ignored) == 0 &&
                   mr_file_read(&file, 0, magic, sizeof magic, &ignored) == 0 &&
                   memcmp(magic, "TZif", sizeof magic) == 0;
    mr_file_close(&file);
    return is_zone;
}

int mr_zone_open(struct mr_arena *arena, const char *name, struct mr_zone **zone,
                 struct mr_error *error)
{
    struct mr_zone *made = *zone = MR_NEW(arena, struct mr_zone);
    if (parse_offset(name, &made->offset))
        return 0;
    made->arena = arena;
    made->path = mr_arena_format(arena, ZONE_FOLDER "/%s", name);
    /* Only real zones start with a capital: `localtime` would differ from worker to worker. */
    if (name[0] < 'A' || name[0] > 'Z' || strchr(name, '.') != NULL || !is_zone_file(made->path))
        return mr_fail(error, MR_ERROR_USAGE,
                       "there is no time zone %s in " ZONE_FOLDER
                       "; name one as Asia/Shanghai, UTC or +08:00",
                       MR_SHOW(mr_slice_of(name)));
    made->stretches = MR_NEW_ARRAY(arena, changes, STRETCHES);
    return 0;
}

static int32_t library_offset(int64_t instant)
{
    struct tm parts;
    return localtime_r(&(time_t){instant}, &parts) != NULL ? (int32_t)parts.tm_gmtoff : 0;
}

/* The first second after `before` whose offset differs, given that the one at `after` does. */
static int64_t find_change(int64_t before, int64_t after)
{
    int32_t offset = library_offset(before);
    while (after - before > 1) {
        int64_t middle = before + (after - before) / 2;
        *(library_offset(middle) == offset ? &before : &after) = middle;
    }
    return after;
}

static void use_zone(const char *path)
{
    if ((path != NULL ? setenv("TZ", path, 1) : unsetenv("TZ")) != 0)
        abort(); /* out of memory */
    tzset();
}

static void learn_stretch(struct mr_zone *zone, changes *stretch, int64_t start)
{
    const char *usual = getenv("TZ");
    usual = usual != NULL ? mr_arena_text(zone->arena, usual) : NULL;
    use_zone(zone->path);
    int32_t offset = library_offset(start);
    *MR_PUSH(zone->arena, *stretch) = (struct change){start, offset};
    for (int64_t day = start; day < start + STRETCH; day += DAY) {
        if (library_offset(day + DAY) == offset)
            continue;
        offset = library_offset(day + DAY);
        *MR_PUSH(zone->arena, *stretch) = (struct change){find_change(day, day + DAY), offset};
    }
    use_zone(usual);
}

int32_t mr_zone_offset(struct mr_zone *zone, int64_t instant)
{
    if (zone->path == NULL)
        return zone->offset;
    int64_t last_cycle = FIRST_INSTANT + STRETCHES * STRETCH - CYCLE;
    if (instant > last_cycle)
        instant = last_cycle + (instant - last_cycle) % CYCLE;
    instant = MR_MAX(instant, FIRST_INSTANT);
    int64_t number = (instant - FIRST_INSTANT) / STRETCH;
    changes *stretch = &zone->stretches[number];
    if (stretch->count == 0)
        learn_stretch(zone, stretch, FIRST_INSTANT + number * STRETCH);
    size_t last = stretch->count - 1;
    while (stretch->items[last].instant > instant)
        last--;
    return stretch->items[last].offset;
}

int32_t mr_zone_offset_at_clock(struct mr_zone *zone, int64_t clock)
{
    int32_t later = mr_zone_offset(zone, clock + DAY);
    return mr_zone_offset(zone, clock - later) == later ? later : mr_zone_offset(zone, clock - DAY);
}
