#include "common/storage/archive.h"

#include <stdio.h>

#include "common/base/file.h"
#include "common/base/library.h"

#define LIBRARY "libarchive.so.13"
#define READ_BYTES (256 * MR_KIB)
#define ROW(name) {"archive_" #name, &mr_libarchive.name},

struct mr_libarchive mr_libarchive;

struct mr_archive {
    struct archive *reader;
    enum mr_compression kind;
    const struct mr_storage *storage;
    const struct mr_stored_file *file;
    uint64_t offset;
    struct mr_buffer *piece;
    bool has_storage_failed;
    struct mr_error storage_error;
};

int mr_libarchive_load(struct mr_error *error)
{
    static bool is_loaded;
    const struct mr_library_function functions[] = {MR_ARCHIVE_FUNCTIONS(ROW)};
    is_loaded = is_loaded || mr_library_load(LIBRARY, functions, MR_COUNT(functions), error) == 0;
    return is_loaded ? 0 : mr_fail_within(error, "this needs libarchive installed");
}

static la_ssize_t read_piece(struct archive *reader, void *owner, const void **bytes)
{
    struct mr_archive *archive = owner;
    size_t wanted = MR_MAX(READ_BYTES, archive->storage->read_ahead);
    size_t size = MR_MIN(wanted, archive->file->size - archive->offset);
    char *room = mr_buffer_reserve(archive->piece, size);
    archive->has_storage_failed |=
        size > 0 && archive->storage->read(archive->file, archive->offset, room, size,
                                           &archive->storage_error) != 0;
    archive->offset += size;
    *bytes = room;
    return archive->has_storage_failed ? ARCHIVE_FATAL : (la_ssize_t)size;
}

static la_int64_t seek(struct archive *reader, void *owner, la_int64_t distance, int whence)
{
    struct mr_archive *archive = owner;
    uint64_t size = archive->file->size;
    uint64_t place = (uint64_t)distance + (whence == SEEK_END   ? size
                                           : whence == SEEK_CUR ? archive->offset
                                                                : 0);
    if (place > size)
        return ARCHIVE_FATAL;
    archive->offset = place;
    return (la_int64_t)place;
}

static int fail(const struct mr_archive *archive, struct mr_error *error)
{
    const char *cause = mr_libarchive.error_string(archive->reader);
    if (archive->has_storage_failed) {
        *error = archive->storage_error;
        return -1;
    }
    return mr_fail(error, MR_ERROR_INPUT, "%s: not %s data, or damaged, or cut short%s%s",
                   archive->file->path, mr_compression_suffix(archive->kind) + 1,
                   cause != NULL ? ": " : "", cause != NULL ? cause : "");
}

/* Anything but ARCHIVE_OK from these would mean that another program is to do the work. */
static bool expect_kind(const struct mr_archive *archive)
{
    const struct mr_libarchive *library = &mr_libarchive;
    struct archive *reader = archive->reader;
    if (archive->kind == MR_ZIP)
        return library->read_support_format_zip_seekable(reader) == ARCHIVE_OK &&
               library->read_set_seek_callback(reader, seek) == ARCHIVE_OK;
    int (*add_filter)(struct archive *) = archive->kind == MR_XZ ? library->read_support_filter_xz
                                          : archive->kind == MR_LZ4
                                              ? library->read_support_filter_lz4
                                              : library->read_support_filter_bzip2;
    return add_filter(reader) == ARCHIVE_OK &&
           library->read_support_format_raw(reader) == ARCHIVE_OK &&
           library->read_support_format_empty(reader) == ARCHIVE_OK;
}

static void release(void *reader)
{
    (void)mr_libarchive.read_free(reader); /* reading has reported all that matters */
}

int mr_archive_open(struct mr_arena *arena, const struct mr_stored_file *file,
                    enum mr_compression kind, struct mr_archive **archive, struct mr_error *error)
{
    if (mr_libarchive_load(error) != 0)
        return mr_fail_within(error, "%s", file->path);
    struct mr_archive *made = *archive = MR_NEW(arena, struct mr_archive);
    *made = (struct mr_archive){mr_libarchive.read_new(), kind, .file = file,
                                .piece = mr_buffer_new(arena)};
    if (made->reader == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start libarchive");
    mr_arena_defer(arena, release, made->reader);
    if (mr_storage_find(file->path, &made->storage, error) != 0)
        return -1;
    if (!expect_kind(made) ||
        mr_libarchive.read_open(made->reader, made, NULL, read_piece, NULL) != ARCHIVE_OK)
        return fail(made, error);
    bool is_passed_through = mr_libarchive.filter_code(made->reader, 0) == ARCHIVE_FILTER_NONE;
    return kind != MR_ZIP && is_passed_through ? fail(made, error) : 0;
}

int mr_archive_next(struct mr_archive *archive, const char **name, struct mr_error *error)
{
    struct archive_entry *entry;
    do {
        int status = mr_libarchive.read_next_header(archive->reader, &entry);
        if (status == ARCHIVE_EOF)
            return 0;
        if (status < ARCHIVE_WARN) /* a warning is about the name's encoding */
            return fail(archive, error);
    } while (mr_libarchive.entry_filetype(entry) != AE_IFREG);
    *name = mr_libarchive.entry_pathname(entry);
    *name = *name != NULL ? *name : "";
    return 1;
}

int mr_archive_read(struct mr_archive *archive, size_t limit, struct mr_buffer *into,
                    struct mr_error *error)
{
    la_ssize_t size =
        mr_libarchive.read_data(archive->reader, mr_buffer_reserve(into, limit), limit);
    if (size < 0)
        return fail(archive, error);
    into->size += (size_t)size;
    return size > 0;
}

uint64_t mr_archive_offset(const struct mr_archive *archive)
{
    return archive->offset;
}

/* macOS adds files of its own to a zip. */
static int next_of_user(struct mr_archive *archive, struct mr_error *error)
{
    const char *name;
    int more;
    while ((more = mr_archive_next(archive, &name, error)) == 1 &&
           (mr_starts_with(name, "__MACOSX/") || mr_path_name(name)[0] == '.'))
        continue;
    return more;
}

static int refuse_several(const struct mr_stored_file *file, struct mr_error *error)
{
    struct mr_arena arena = {0};
    struct mr_archive *archive;
    int more = mr_archive_open(&arena, file, MR_ZIP, &archive, error) == 0 ? 1 : -1;
    for (int i = 0; i < 2 && more == 1; i++)
        more = next_of_user(archive, error);
    mr_arena_free(&arena);
    if (more == 1)
        return mr_fail(error, MR_ERROR_INPUT,
                       "%s holds several files; unpack it, and name the folder", file->path);
    return more;
}

int mr_archive_open_only_file(struct mr_arena *arena, const struct mr_stored_file *file,
                              enum mr_compression kind, struct mr_archive **archive,
                              struct mr_error *error)
{
    if ((kind == MR_ZIP && refuse_several(file, error) != 0) ||
        mr_archive_open(arena, file, kind, archive, error) != 0)
        return -1;
    return next_of_user(*archive, error);
}
