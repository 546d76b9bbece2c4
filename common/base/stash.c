#include "common/base/stash.h"

#include <unistd.h>

#include "common/base/spill.h"

/* An item is its size and its bytes. The file holds pages of items, each after its size. */
#define PAGE_BYTES MR_MIB

struct mr_stash {
    struct mr_arena *arena;
    const char *folder;
    struct mr_file file;
    uint64_t file_size, file_offset;
    struct mr_buffer newest, page;
    struct mr_slice unread;
    bool is_at_newest;
};

static void release(void *object)
{
    struct mr_stash *stash = object;
    mr_file_close(&stash->file);
    mr_buffer_free(&stash->newest);
    mr_buffer_free(&stash->page);
}

struct mr_stash *mr_stash_new(struct mr_arena *arena, const char *folder)
{
    struct mr_stash *stash = MR_NEW(arena, struct mr_stash);
    *stash = (struct mr_stash){arena, folder};
    mr_arena_defer(arena, release, stash);
    return stash;
}

int mr_stash_clear(struct mr_stash *stash, struct mr_error *error)
{
    if (stash->file_size > 0 && lseek(stash->file.descriptor, 0, SEEK_SET) != 0)
        return mr_fail_errno(error, "cannot rewind %s", stash->file.path);
    stash->file_size = stash->newest.size = 0;
    return 0;
}

static int write_page(struct mr_stash *stash, struct mr_error *error)
{
    uint64_t size = stash->newest.size;
    if ((stash->file.path == NULL &&
         mr_scratch_file_open(stash->arena, stash->folder, &stash->file, error) != 0) ||
        mr_file_write(&stash->file, (struct mr_slice){(char *)&size, sizeof size}, error) != 0 ||
        mr_file_write(&stash->file, mr_buffer_slice(&stash->newest), error) != 0)
        return -1;
    stash->file_size += sizeof size + size;
    stash->newest.size = 0;
    return 0;
}

int mr_stash_add(struct mr_stash *stash, struct mr_slice item, struct mr_error *error)
{
    uint64_t size = item.size;
    mr_buffer_append(&stash->newest, (struct mr_slice){(char *)&size, sizeof size});
    mr_buffer_append(&stash->newest, item);
    return stash->newest.size >= PAGE_BYTES ? write_page(stash, error) : 0;
}

void mr_stash_rewind(struct mr_stash *stash)
{
    stash->file_offset = 0;
    stash->unread = MR_EMPTY;
    stash->is_at_newest = false;
}

static int read_page(struct mr_stash *stash, struct mr_error *error)
{
    uint64_t size;
    if (mr_file_read(&stash->file, stash->file_offset, &size, sizeof size, error) != 0)
        return -1;
    char *page = mr_buffer_reserve(&stash->page, size);
    stash->unread = (struct mr_slice){page, size};
    stash->file_offset += sizeof size + size;
    return mr_file_read(&stash->file, stash->file_offset - size, page, size, error);
}

int mr_stash_next(struct mr_stash *stash, struct mr_slice *item, struct mr_error *error)
{
    if (stash->unread.size == 0 && stash->file_offset < stash->file_size &&
        read_page(stash, error) != 0)
        return -1;
    if (stash->unread.size == 0 && !stash->is_at_newest) {
        stash->unread = mr_buffer_slice(&stash->newest);
        stash->is_at_newest = true;
    }
    if (stash->unread.size == 0)
        return 0;
    *item = (struct mr_slice){stash->unread.data + sizeof(uint64_t), mr_load64(stash->unread.data)};
    stash->unread = mr_slice_from(stash->unread, sizeof(uint64_t) + item->size);
    return 1;
}
