/* A bucket has only keys. Here their slashes make folders, and globs, hidden names and the order of
 * files are as on a disk, so that a job gives the same bytes from either. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/storage/inputs.h"
#include "common/storage/s3/output.h"
#include "common/storage/s3/s3.h"

#define GLOB_BYTES "*?[{\\"

enum { ALTERNATIVES_MAX = 1000 };

struct search {
    struct mr_arena *arena;
    mr_stored_files *files;
    size_t folder_size;  /* of the leading part of each path that is taken as written */
    const char *pattern; /* for what follows it; "" takes the whole folder */
    bool asks_for_hidden, has_match;
    size_t alternatives;
    /* What the current listing has shown of results. */
    mr_texts vouchers; /* the paths of manifests and of each _SUCCESS */
    mr_texts claims;   /* and of the marks of commits */
};

/* The size of as many leading names of `rest` as the pattern has. */
static size_t matched_size(const char *pattern, const char *rest)
{
    size_t size = 0;
    while (*pattern != '\0') {
        size += strcspn(rest + size, "/");
        pattern += strcspn(pattern, "/");
        size += *pattern == '/' && rest[size] == '/';
        pattern += *pattern == '/';
    }
    return size;
}

static bool is_in_hidden_folder(const char *names)
{
    for (const char *slash; (slash = strchr(names, '/')) != NULL; names = slash + 1)
        if (mr_name_is_hidden(names))
            return true;
    return false;
}

static bool matches(const struct search *search, struct mr_slice names)
{
    struct mr_arena arena = {0};
    const char *text = mr_arena_copy(&arena, names);
    bool is_match = fnmatch(search->pattern, text, FNM_PATHNAME | FNM_PERIOD) == 0;
    mr_arena_free(&arena);
    return is_match;
}

static int add_file(const struct search *search, struct mr_stored_file file, struct mr_error *error)
{
    if (search->files->count == MR_INPUT_FILES_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the input has more files than the limit of %d",
                       MR_INPUT_FILES_MAX);
    file.path = mr_arena_text(search->arena, file.path);
    *MR_PUSH(search->arena, *search->files) = file;
    return 0;
}

static void note_result(struct search *search, const char *path)
{
    const char *name = mr_path_name(path);
    if (strcmp(name, MR_MANIFEST_NAME) == 0 || strcmp(name, MR_SUCCESS_NAME) == 0)
        *MR_PUSH(search->arena, search->vouchers) = mr_arena_text(search->arena, path);
    else if (mr_starts_with(name, MR_S3_CLAIM) && strstr(path, "/" MR_S3_STAGING) != NULL)
        *MR_PUSH(search->arena, search->claims) = mr_arena_text(search->arena, path);
}

static int consider(void *context, const struct mr_s3_object *object, struct mr_error *error)
{
    struct search *search = context;
    note_result(search, object->file.path);
    const char *rest = object->file.path + search->folder_size;
    size_t size = matched_size(search->pattern, rest);
    if (!matches(search, (struct mr_slice){rest, size}))
        return 0;
    struct mr_stored_file file = object->file;
    const char *matched_name = rest + size;
    while (matched_name > rest && matched_name[-1] != '/')
        matched_name--;
    bool is_meant = size == 0 || search->asks_for_hidden || !mr_name_is_hidden(matched_name);
    search->has_match |= is_meant;
    const char *below = is_meant ? rest + size : matched_name, *name = mr_path_name(below);
    file.is_hidden = mr_name_is_hidden(name);
    if (is_meant && mr_inputs_refuse_table_log(file.path, below, error) != 0)
        return -1;
    if (is_in_hidden_folder(below) || name[0] == '.' || mr_ends_with(file.path, "/"))
        return 0; /* the last is how consoles make an empty folder */
    return add_file(search, file, error);
}

/* A glob's matches go by their bytes; below each, folders go name by name. */
static int compare_files(const void *left, const void *right, void *context)
{
    const struct search *search = context;
    const char *a = ((const struct mr_stored_file *)left)->path + search->folder_size;
    const char *b = ((const struct mr_stored_file *)right)->path + search->folder_size;
    int order = mr_slice_compare((struct mr_slice){a, matched_size(search->pattern, a)},
                                 (struct mr_slice){b, matched_size(search->pattern, b)});
    if (order != 0)
        return order;
    for (; *a == *b && *a != '\0'; a++)
        b++;
    return (*a == '/' ? 1 : 2 * (unsigned char)*a) - (*b == '/' ? 1 : 2 * (unsigned char)*b);
}

/* `folder` ends in a slash. */
static bool has_voucher(const struct search *search, struct mr_slice folder, const char *name)
{
    struct mr_arena arena = {0};
    bool has = mr_sorted_texts_hold(
        search->vouchers, mr_arena_format(&arena, "%.*s%s", (int)folder.size, folder.data, name));
    mr_arena_free(&arena);
    return has;
}

/* The listing covers the folders that start with its prefix, which saves a request for each. */
static void count_plain_folders(const struct search *search, size_t prefix_size,
                                struct mr_stored_file *file)
{
    for (size_t size = strlen(file->path); size >= prefix_size; size--) {
        if (file->path[size - 1] != '/')
            continue;
        if (has_voucher(search, (struct mr_slice){file->path, size}, MR_MANIFEST_NAME))
            return;
        file->plain_folders++;
    }
}

/* While a commit is under way, or after one was cut off, the parts may be of two results. */
static int refuse_unfinished(const struct search *search, const char *claim, mr_stored_files files,
                             struct mr_error *error)
{
    const char *staging = mr_path_parent(search->arena, claim);
    const char *folder =
        mr_arena_copy(search->arena, mr_slice_between(staging, mr_path_name(staging)));
    bool is_read = false;
    if (has_voucher(search, mr_slice_of(folder), MR_SUCCESS_NAME))
        return 0;
    MR_EACH(file, files)
        is_read |= mr_starts_with(file->path, folder);
    if (!is_read)
        return 0;
    mr_error_set(error, MR_ERROR_INPUT, "%s is not whole: a job's commit to it has not finished",
                 folder);
    MR_EACH(path, search->vouchers)
        if (mr_starts_with(*path, folder) &&
            fnmatch(MR_S3_STAGING "*/" MR_S3_BACKUP "*/" MR_SUCCESS_NAME, *path + strlen(folder),
                    FNM_PATHNAME) == 0)
            mr_error_append(error, "; the former result is in %s",
                            mr_path_parent(search->arena, *path));
    return -1;
}

static int collect(struct search *search, const char *folder, const char *pattern,
                   struct mr_error *error)
{
    size_t before = search->files->count;
    search->vouchers = search->claims = (mr_texts){0};
    search->folder_size = strlen(folder);
    search->pattern = pattern;
    const char *prefix = mr_arena_format(search->arena, "%s%.*s", folder,
                                         (int)strcspn(pattern, GLOB_BYTES), pattern);
    if (mr_s3_walk(prefix, consider, search, error) != 0)
        return -1;
    if (search->files->count == before)
        return 0;
    mr_stored_files found = {search->files->items + before, search->files->count - before};
    qsort_r(found.items, found.count, sizeof *found.items, compare_files, search);
    mr_texts_sort_distinct(&search->vouchers);
    MR_EACH(file, found)
        count_plain_folders(search, strlen(prefix), file);
    MR_EACH(claim, search->claims)
        if (refuse_unfinished(search, *claim, found, error) != 0)
            return -1;
    return 0;
}

/* The first of `marks` outside escapes and inner braces, or NULL. */
static const char *find_mark(const char *text, const char *marks)
{
    for (int depth = 0; *text != '\0'; text++) {
        if (depth == 0 && strchr(marks, *text) != NULL)
            return text;
        depth += (*text == '{') - (*text == '}' && depth > 0);
        text += text[0] == '\\' && text[1] != '\0';
    }
    return NULL;
}

/* Takes each alternative of {a,b} in turn, which fnmatch does not. */
static int collect_glob(struct search *search, const char *folder, const char *pattern,
                        struct mr_error *error)
{
    const char *open = find_mark(pattern, "{");
    const char *close = open != NULL ? find_mark(open + 1, "}") : NULL;
    if (close == NULL && ++search->alternatives > ALTERNATIVES_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "a glob has more alternatives than the limit of %d",
                       ALTERNATIVES_MAX);
    if (close == NULL)
        return collect(search, folder, pattern, error);
    for (const char *start = open + 1, *end; start <= close; start = end + 1) {
        end = find_mark(start, ",}");
        const char *chosen = mr_arena_format(search->arena, "%.*s%.*s%s", (int)(open - pattern),
                                             pattern, (int)(end - start), start, close + 1);
        if (collect_glob(search, folder, chosen, error) != 0)
            return -1;
    }
    return 0;
}

/* The pattern starts after the longest leading folder that exists as it is written. */
static int list_glob(struct search *search, const char *path, struct mr_error *error)
{
    const char *pattern = mr_s3_key(path);
    for (const char *slash; (slash = strchr(pattern, '/')) != NULL; pattern = slash + 1) {
        if (pattern + strcspn(pattern, GLOB_BYTES) > slash)
            continue;
        int exists =
            mr_s3_has_any(mr_arena_copy(search->arena, mr_slice_between(path, slash + 1)), error);
        if (exists < 0)
            return -1;
        if (!exists)
            break;
    }
    search->asks_for_hidden = mr_name_is_hidden(mr_path_name(path));
    return collect_glob(search, mr_arena_copy(search->arena, mr_slice_between(path, pattern)),
                        pattern, error);
}

int mr_s3_list(struct mr_arena *arena, const char *path, mr_stored_files *files,
               struct mr_error *error)
{
    struct search search = {arena, files};
    struct mr_s3_object object;
    const char *key = mr_s3_key(path);
    bool may_be_object = key[0] != '\0' && !mr_ends_with(key, "/");
    int is_object = may_be_object ? mr_s3_examine(arena, path, &object, error) : 0;
    if (is_object < 0)
        return -1;
    /* An empty object may only stand for the folder of its name. */
    if ((!is_object || object.file.size == 0) &&
        collect(&search, mr_path_join(arena, path, ""), "", error) != 0)
        return -1;
    if (search.has_match || key[0] == '\0')
        return 1;
    if (is_object)
        return add_file(&search, object.file, error) == 0 ? 1 : -1;
    struct mr_slice glob = {path, strlen(path) - mr_ends_with(path, "/")};
    if (strpbrk(key, GLOB_BYTES) != NULL &&
        list_glob(&search, mr_arena_copy(arena, glob), error) != 0)
        return -1;
    return search.has_match;
}

static int read_in(struct mr_arena *arena, const struct mr_stored_file *file,
                   const struct mr_s3_request *request, struct mr_error *error)
{
    struct mr_s3_reply reply;
    int result = mr_s3_call(arena, request, &reply, error);
    if (reply.http.status == 404 || reply.http.status == 416 ||
        (result == 0 && mr_s3_stamp(mr_http_header(&reply.http, "etag")) != file->stamp))
        return mr_fail(error, MR_ERROR_INPUT, "%s has changed since the job began", file->path);
    if (result != 0)
        return -1;
    const char *range =
        mr_arena_format(arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, request->offset,
                        request->offset + request->size - 1, file->size);
    if (reply.http.is_too_long || reply.http.body.size != request->size ||
        (request->size != file->size &&
         strcmp(mr_http_header(&reply.http, "content-range"), range) != 0))
        return mr_fail(error, MR_ERROR_SYSTEM, "%s: S3 did not send the range that was asked for",
                       file->path);
    return 0;
}

int mr_s3_read(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
               struct mr_error *error)
{
    if (size > 0 && offset >= file->fetched_offset &&
        offset + size <= file->fetched_offset + file->fetched.size) {
        memcpy(into, file->fetched.data + (offset - file->fetched_offset), size);
        return 0;
    }
    struct mr_arena arena = {0};
    struct mr_s3_request request = {"GET", file->path, .offset = offset, .size = size};
    request.into = into;
    int result = size > 0 ? read_in(&arena, file, &request, error) : 0;
    mr_arena_free(&arena);
    return result;
}
