/* libarchive, which is loaded on first use: its functions, and a reader of stored files. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "common/storage/codec.h"
#include "common/storage/storage.h"

/* clang-format off */
#define MR_ARCHIVE_FUNCTIONS(each)                                                                 \
    each(read_new) each(read_support_filter_all) each(read_support_filter_bzip2)                   \
    each(read_support_filter_lz4) each(read_support_filter_xz) each(read_support_format_empty)     \
    each(read_support_format_raw) each(read_support_format_tar) each(read_support_format_zip)      \
    each(read_support_format_zip_seekable) each(read_set_seek_callback) each(read_open)            \
    each(read_open_filename) each(read_next_header) each(read_data) each(read_data_block)          \
    each(read_free) each(filter_code) each(error_string) each(write_disk_new)                      \
    each(write_disk_set_options) each(write_header) each(write_data_block) each(write_close)       \
    each(write_free) each(entry_pathname) each(entry_set_pathname) each(entry_hardlink)            \
    each(entry_set_hardlink) each(entry_filetype) each(entry_size) each(entry_perm)                \
    each(entry_set_perm)
/* clang-format on */
#define MR_ARCHIVE_POINTER(name) __typeof__(archive_##name) *(name);

extern struct mr_libarchive {
    MR_ARCHIVE_FUNCTIONS(MR_ARCHIVE_POINTER)
} mr_libarchive;

int mr_libarchive_load(struct mr_error *error);

/* A zip file, or a bzip2, xz or LZ4 stream, which has one entry. It borrows its file, lives as
 * long as its arena, and names the file in its errors. */
struct mr_archive;

int mr_archive_open(struct mr_arena *arena, const struct mr_stored_file *file,
                    enum mr_compression kind, struct mr_archive **archive, struct mr_error *error);
/* Moves to the next entry that is a file. Returns 1 with its name, or 0 at the end. The name is
 * good until the next call, and is "" if it is in an encoding that cannot be read. */
int mr_archive_next(struct mr_archive *archive, const char **name, struct mr_error *error);
/* Appends 1 to `limit` bytes of the entry and returns 1, or returns 0 at its end. */
int mr_archive_read(struct mr_archive *archive, size_t limit, struct mr_buffer *into,
                    struct mr_error *error);
/* How far into the stored file it has come. */
uint64_t mr_archive_offset(const struct mr_archive *archive);
/* Opens the archive at its only file, and fails if it has several. Returns 1, or 0 for none. */
int mr_archive_open_only_file(struct mr_arena *arena, const struct mr_stored_file *file,
                              enum mr_compression kind, struct mr_archive **archive,
                              struct mr_error *error);
