#include "common/storage/s3/credentials/profile.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/file.h"

#define FILE_SIZE_MAX (16 * MR_MIB)

struct ini_file {
    const char *path, *text;
    const char *shown; /* as in mr_profile.files */
};

/* Reads the sections of one name. */
struct reader {
    struct mr_arena *arena;
    struct mr_profile *profile;
    const char *kind, *name; /* of [KIND NAME]; the kind is "" for [NAME] */
    bool is_inside;
    const char *parent; /* the last key that was not nested, or NULL */
    size_t parent_indent;
};

const char *mr_aws_variable(const char *name)
{
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first != NULL ? first : second;
}

const char *mr_profile_value(const struct mr_profile *profile, const char *key)
{
    const char *value = NULL;
    MR_EACH(entry, profile->entries)
        if (strcmp(entry->key, key) == 0 && entry->value[0] != '\0')
            value = entry->value;
    return value;
}

const char *mr_profile_setting(const struct mr_profile *profile, const char *variable,
                               const char *key)
{
    return either(mr_aws_variable(variable), mr_profile_value(profile, key));
}

const char *mr_profile_endpoint(const struct mr_profile *profile, const char *variable,
                                const char *key)
{
    return either(
        either(mr_aws_variable(variable), mr_aws_variable("AWS_ENDPOINT_URL")),
        either(mr_profile_value(profile, key), mr_profile_value(profile, "endpoint_url")));
}

const char *mr_profile_region(const struct mr_profile *profile)
{
    return either(mr_aws_variable("AWS_REGION"),
                  either(mr_profile_setting(profile, "AWS_DEFAULT_REGION", "region"), "us-east-1"));
}

/* As in the SDKs, a file that may not be read counts as empty: it is often another user's. */
static int load_file(struct mr_arena *arena, const char *variable, const char *usual_path,
                     struct ini_file *file, struct mr_error *error)
{
    const char *path = either(mr_aws_variable(variable), usual_path), *home = getenv("HOME");
    if (mr_starts_with(path, "~/") && home != NULL)
        path = mr_path_join(arena, home, path + strlen("~/"));
    *file = (struct ini_file){path, "", path};
    if (access(path, R_OK) != 0) {
        if (errno != ENOENT)
            file->shown = mr_arena_format(arena, "%s (%s)", path, strerror(errno));
        return 0;
    }
    struct mr_buffer *text = mr_buffer_new(arena);
    if (mr_file_load(path, FILE_SIZE_MAX, text, error) != 0)
        return -1;
    file->text = mr_buffer_finish(text, arena);
    return 0;
}

static bool is_wanted(const struct reader *reader, struct mr_slice title)
{
    /* The config may call this one [default] or [profile default]. */
    if (strcmp(reader->kind, "profile") == 0 && mr_slice_equal(title, mr_slice_of("default")))
        return strcmp(reader->name, "default") == 0;
    if (reader->kind[0] != '\0' &&
        !(mr_slice_skip(&title, reader->kind) && title.size > 0 && mr_is_blank(title.data[0])))
        return false;
    title = mr_slice_trim(title);
    if (title.size > 1 && strchr("'\"", title.data[0]) != NULL &&
        title.data[title.size - 1] == title.data[0])
        title = (struct mr_slice){title.data + 1, title.size - 2};
    return mr_slice_equal(title, mr_slice_of(reader->name));
}

static bool read_title(struct reader *reader, struct mr_slice line)
{
    const char *end = memchr(line.data, ']', line.size);
    if (end == NULL)
        return false;
    reader->is_inside = is_wanted(reader, mr_slice_trim(mr_slice_between(line.data + 1, end)));
    reader->profile->exists |= reader->is_inside;
    reader->parent = NULL;
    return true;
}

static bool read_entry(struct reader *reader, struct mr_slice line, size_t indent)
{
    bool is_nested = reader->parent != NULL && indent > reader->parent_indent;
    size_t key_size = strcspn(line.data, "=:\n");
    if (key_size >= line.size)
        return is_nested; /* a value may go on over several lines, though none of ours does */
    char *key = mr_arena_copy(reader->arena, mr_slice_trim((struct mr_slice){line.data, key_size}));
    for (char *at = key; *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
    if (is_nested) {
        key = mr_arena_format(reader->arena, "%s.%s", reader->parent, key);
    } else {
        reader->parent = key;
        reader->parent_indent = indent;
    }
    *MR_PUSH(reader->arena, reader->profile->entries) = (struct mr_profile_entry){
        key, mr_arena_copy(reader->arena, mr_slice_trim(mr_slice_from(line, key_size + 1)))};
    return true;
}

static bool read_line(struct reader *reader, const char *start, size_t size)
{
    size -= size > 0 && start[size - 1] == '\r';
    struct mr_slice line = mr_slice_trim((struct mr_slice){start, size});
    if (line.size == 0 || line.data[0] == '#' || line.data[0] == ';')
        return true;
    if (line.data[0] == '[')
        return read_title(reader, line);
    return !reader->is_inside || read_entry(reader, line, (size_t)(line.data - start));
}

/* The message leaves the line out, since it may be a secret. */
static int read_sections(struct reader reader, const struct ini_file *file, struct mr_error *error)
{
    size_t number = 1;
    for (const char *at = file->text; *at != '\0'; number++) {
        size_t size = strcspn(at, "\n");
        if (!read_line(&reader, at, size))
            return mr_fail(error, MR_ERROR_USAGE, "%s:%zu: expected [SECTION] or KEY = VALUE",
                           file->path, number);
        at += size + (at[size] == '\n');
    }
    return 0;
}

int mr_profile_load(struct mr_arena *arena, struct mr_profile *profile, struct mr_error *error)
{
    const char *name = either(mr_aws_variable("AWS_PROFILE"), "default");
    struct ini_file config, keys;
    *profile = (struct mr_profile){name};
    if (load_file(arena, "AWS_CONFIG_FILE", "~/.aws/config", &config, error) != 0 ||
        load_file(arena, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials", &keys, error) != 0 ||
        read_sections((struct reader){arena, profile, "profile", name}, &config, error) != 0 ||
        read_sections((struct reader){arena, profile, "", name}, &keys, error) != 0)
        return -1;
    profile->files = mr_arena_format(arena, "%s or %s", keys.shown, config.shown);
    if (!profile->exists && strcmp(name, "default") != 0)
        return mr_fail(error, MR_ERROR_SYSTEM,
                       "there is no profile %s in %s; check AWS_PROFILE, and that the config says "
                       "[profile %s]",
                       MR_SHOW(mr_slice_of(name)), profile->files, name);
    const char *services = mr_profile_value(profile, "services");
    return services != NULL ? read_sections((struct reader){arena, profile, "services", services},
                                            &config, error)
                            : 0;
}
