#include "proto/spool_prefetch.h"

#include <sys/queue.h>

/* How many files a reader may pass over, and still count as reading in order. */
enum { SKIPPED_MAX = 256 };

struct expected {
    LIST_ENTRY(expected) link;
    mr_stored_files files;
    size_t latest; /* that was read */
};

static LIST_HEAD(, expected) lists;

/* Of one list: the files from `first` to before `end`. */
static struct {
    const struct expected *list;
    size_t first, end;
    struct mr_arena arena;
    struct mr_slice *contents;
} fetched;

static void drop_fetched(void)
{
    mr_arena_free(&fetched.arena);
    fetched.list = NULL;
}

static void forget(void *object)
{
    struct expected *list = object;
    LIST_REMOVE(list, link);
    if (fetched.list == list)
        drop_fetched();
}

void mr_spool_expect(struct mr_arena *arena, mr_stored_files files)
{
    if (files.count < MR_SPOOL_SMALL_FILES_MIN)
        return;
    struct expected *list = MR_NEW(arena, struct expected);
    list->files = files;
    LIST_INSERT_HEAD(&lists, list, link);
    mr_arena_defer(arena, forget, list);
}

static bool moves_to(struct expected *list, size_t from, const struct mr_stored_file *file)
{
    for (size_t at = from; at < MR_MIN(from + SKIPPED_MAX, list->files.count); at++) {
        const struct mr_stored_file *known = &list->files.items[at];
        if (known->size == file->size && known->stamp == file->stamp &&
            strcmp(known->path, file->path) == 0) {
            list->latest = at;
            return true;
        }
    }
    return false;
}

static struct expected *find(const struct mr_stored_file *file)
{
    struct expected *list;
    LIST_FOREACH(list, &lists, link)
        if (moves_to(list, list->latest, file) || moves_to(list, 0, file))
            break;
    return list;
}

/* Takes twice as many files each time, for as long as the reader goes on from the last ones. */
static int fetch(struct mr_spool_client *spool, const struct expected *list, struct mr_error *error)
{
    bool goes_on = fetched.list == list && list->latest >= fetched.end;
    mr_stored_files files = {list->files.items + list->latest, list->files.count - list->latest};
    struct mr_slice bytes;
    files.count = mr_spool_count_small_files(
        files, MR_SPOOL_SMALL_FILES_MIN + (goes_on ? 2 * (fetched.end - fetched.first) : 0));
    drop_fetched();
    if (mr_spool_read_small_files(spool, &fetched.arena, files, &bytes, error) != 0)
        return -1;
    fetched.list = list;
    fetched.first = list->latest;
    fetched.end = list->latest + files.count;
    fetched.contents = MR_NEW_ARRAY(&fetched.arena, struct mr_slice, files.count);
    for (size_t i = 0; i < files.count; i++) {
        fetched.contents[i] = (struct mr_slice){bytes.data, files.items[i].size};
        bytes = mr_slice_from(bytes, files.items[i].size);
    }
    return 0;
}

int mr_spool_prefetch(struct mr_spool_client *spool, const struct mr_stored_file *file,
                      struct mr_slice *whole, struct mr_error *error)
{
    struct expected *list = file->size <= MR_SPOOL_SMALL_FILE_MAX ? find(file) : NULL;
    if (list == NULL)
        return 0;
    bool is_here =
        fetched.list == list && list->latest >= fetched.first && list->latest < fetched.end;
    if (!is_here && fetch(spool, list, error) != 0)
        return -1;
    *whole = fetched.contents[list->latest - fetched.first];
    return 1;
}
