#include "jobs/stream/archive.h"

#include <locale.h>
#include <sys/stat.h>

#include "common/storage/archive.h"

#define READ_BYTES (256 * MR_KIB)

struct unpacking {
    struct mr_task *task;
    const char *folder;
    struct archive *reader, *writer;
    int64_t declared_size, written_size;
};

static int check(struct unpacking *unpacking, struct archive *side, la_ssize_t status)
{
    if (status >= ARCHIVE_OK)
        return 0;
    const char *cause = mr_libarchive.error_string(side);
    return mr_fail(unpacking->task->error,
                   side == unpacking->reader ? MR_ERROR_INPUT : MR_ERROR_SYSTEM, "%s",
                   cause != NULL ? cause : "it is damaged");
}

static int add_size(struct unpacking *unpacking, int64_t *total, int64_t size)
{
    if (size >= 0 && size <= MR_UNPACKED_SIZE_MAX && (*total += size) <= MR_UNPACKED_SIZE_MAX)
        return 0;
    return mr_fail(unpacking->task->error, MR_ERROR_USAGE,
                   "the archive unpacks to more than the limit of %d GiB",
                   (int)(MR_UNPACKED_SIZE_MAX >> 30));
}

/* The library itself refuses to write through a link that an earlier entry has made. */
static int place_within(struct unpacking *unpacking, struct mr_arena *arena, const char **name)
{
    if (**name == '/' || strstr(mr_arena_format(arena, "/%s/", *name), "/../") != NULL)
        return mr_fail(unpacking->task->error, MR_ERROR_USAGE,
                       "%s leads outside the archive's folder", MR_SHOW(mr_slice_of(*name)));
    *name = mr_path_join(arena, unpacking->folder, *name);
    return 0;
}

static int copy_data(struct unpacking *unpacking)
{
    const void *bytes;
    size_t size;
    la_int64_t offset;
    for (int status; (status = mr_libarchive.read_data_block(unpacking->reader, &bytes, &size,
                                                             &offset)) != ARCHIVE_EOF;) {
        if (check(unpacking, unpacking->reader, status) != 0 ||
            add_size(unpacking, &unpacking->written_size, (int64_t)size) != 0 ||
            check(unpacking, unpacking->writer,
                  mr_libarchive.write_data_block(unpacking->writer, bytes, size, offset)) != 0)
            return -1;
        mr_progress(unpacking->task);
    }
    return 0;
}

static int unpack_entry(struct unpacking *unpacking, struct mr_arena *arena,
                        struct archive_entry *entry, const char *name)
{
    const char *original = mr_libarchive.entry_hardlink(entry);
    mode_t type = mr_libarchive.entry_filetype(entry);
    if (original == NULL && type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK)
        return mr_fail(unpacking->task->error, MR_ERROR_USAGE, "it is a device or a pipe");
    if (add_size(unpacking, &unpacking->declared_size, mr_libarchive.entry_size(entry)) != 0 ||
        place_within(unpacking, arena, &name) != 0 ||
        (original != NULL && place_within(unpacking, arena, &original) != 0))
        return -1;
    mr_libarchive.entry_set_pathname(entry, name);
    /* As Hadoop does: many zip files record no run bits. */
    mr_libarchive.entry_set_perm(entry, mr_libarchive.entry_perm(entry) | S_IRWXU);
    if (original != NULL)
        mr_libarchive.entry_set_hardlink(entry, original);
    if (check(unpacking, unpacking->writer, mr_libarchive.write_header(unpacking->writer, entry)) !=
        0)
        return -1;
    return type == AE_IFREG ? copy_data(unpacking) : 0;
}

static int unpack_entries(struct unpacking *unpacking)
{
    struct mr_error *error = unpacking->task->error;
    for (size_t count = 0; count <= MR_UNPACKED_ENTRIES_MAX; count++) {
        struct archive_entry *entry;
        int status = mr_libarchive.read_next_header(unpacking->reader, &entry);
        if (status == ARCHIVE_EOF)
            return check(unpacking, unpacking->writer,
                         mr_libarchive.write_close(unpacking->writer));
        if (status < ARCHIVE_WARN || mr_libarchive.entry_pathname(entry) == NULL)
            return check(unpacking, unpacking->reader, ARCHIVE_FATAL);
        struct mr_arena arena = {0};
        const char *name = mr_arena_text(&arena, mr_libarchive.entry_pathname(entry));
        int result = unpack_entry(unpacking, &arena, entry, name) == 0
                         ? 0
                         : mr_fail_within(error, "its entry %s", MR_SHOW(mr_slice_of(name)));
        mr_arena_free(&arena);
        if (result != 0)
            return -1;
        mr_progress(unpacking->task);
    }
    return mr_fail(error, MR_ERROR_USAGE, "it has more entries than the limit of %d",
                   MR_UNPACKED_ENTRIES_MAX);
}

static int open_and_unpack(struct unpacking *unpacking, const char *path)
{
    struct archive *reader = unpacking->reader, *writer = unpacking->writer;
    if (reader == NULL || writer == NULL)
        return mr_fail(unpacking->task->error, MR_ERROR_SYSTEM, "cannot start libarchive");
    if (check(unpacking, reader, mr_libarchive.read_support_filter_all(reader)) != 0 ||
        check(unpacking, reader, mr_libarchive.read_support_format_tar(reader)) != 0 ||
        check(unpacking, reader, mr_libarchive.read_support_format_zip(reader)) != 0 ||
        check(unpacking, writer,
              mr_libarchive.write_disk_set_options(
                  writer, ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                              ARCHIVE_EXTRACT_SECURE_NODOTDOT)) != 0 ||
        check(unpacking, reader, mr_libarchive.read_open_filename(reader, path, READ_BYTES)) != 0)
        return -1;
    return unpack_entries(unpacking);
}

int mr_archive_unpack(const char *path, const char *folder, struct mr_task *task)
{
    if (mr_libarchive_load(task->error) != 0)
        return -1;
    if (mr_folder_create(folder, 0700, task->error) != 0)
        return -1;
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL); /* for the entries' names */
    if (utf8 == NULL)
        return mr_fail_errno(task->error, "cannot load the locale C.UTF-8");
    locale_t former = uselocale(utf8);
    struct unpacking unpacking = {task, folder, mr_libarchive.read_new(),
                                  mr_libarchive.write_disk_new()};
    int result = open_and_unpack(&unpacking, path);
    (void)mr_libarchive.read_free(unpacking.reader); /* closing has reported all that matters */
    (void)mr_libarchive.write_free(unpacking.writer);
    uselocale(former);
    freelocale(utf8);
    return result;
}
