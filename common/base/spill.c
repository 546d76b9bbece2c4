#include "common/base/spill.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/checksum.h"

struct mr_spill {
    struct mr_arena *arena;
    struct mr_spill_context context;
    struct mr_file file;
    uint64_t size;
};

void mr_spill_note(const struct mr_spill_context *context, uint64_t written)
{
    if (context->spilled_bytes != NULL)
        *context->spilled_bytes += written;
    if (context->progress != NULL)
        context->progress(context->owner);
}

int mr_scratch_file_open(struct mr_arena *arena, const char *folder, struct mr_file *file,
                         struct mr_error *error)
{
    if (mr_folder_create(folder, 0700, error) != 0)
        return -1;
    char *path = mr_arena_format(arena, "%s/spill-XXXXXX", folder);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return mr_fail_errno(error, "cannot create %s", path);
    *file = (struct mr_file){path, descriptor};
    return mr_path_remove(path, error);
}

static void release(void *object)
{
    mr_file_close(&((struct mr_spill *)object)->file);
}

struct mr_spill *mr_spill_new(struct mr_arena *arena, struct mr_spill_context context)
{
    struct mr_spill *spill = MR_NEW(arena, struct mr_spill);
    *spill = (struct mr_spill){arena, context};
    mr_arena_defer(arena, release, spill);
    return spill;
}

int mr_spill_write(struct mr_spill *spill, struct mr_slice bytes, struct mr_spilled_block *block)
{
    const struct mr_spill_context *context = &spill->context;
    if ((spill->file.path == NULL &&
         mr_scratch_file_open(spill->arena, context->folder, &spill->file, context->error) != 0) ||
        mr_file_write(&spill->file, bytes, context->error) != 0)
        return -1;
    *block = (struct mr_spilled_block){spill->size, bytes.size, mr_checksum(bytes, spill->size)};
    spill->size += bytes.size;
    mr_spill_note(context, bytes.size);
    return 0;
}

int mr_spill_read(struct mr_spill *spill, struct mr_spilled_block block, struct mr_buffer *into)
{
    struct mr_error *error = spill->context.error;
    into->size = 0;
    char *to = mr_buffer_reserve(into, block.size);
    if (mr_file_read(&spill->file, block.offset, to, block.size, error) != 0)
        return -1;
    into->size = block.size;
    mr_spill_note(&spill->context, 0);
    if (mr_checksum(mr_buffer_slice(into), block.offset) != block.checksum)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s is damaged: a checksum does not match",
                       spill->file.path);
    return 0;
}

int mr_spill_clear(struct mr_spill *spill)
{
    int descriptor = spill->file.descriptor;
    if (spill->size > 0 && (ftruncate(descriptor, 0) != 0 || lseek(descriptor, 0, SEEK_SET) != 0))
        return mr_fail_errno(spill->context.error, "cannot empty %s", spill->file.path);
    spill->size = 0;
    return 0;
}
