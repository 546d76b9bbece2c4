#include "common/format/json/object.h"

#include "common/column/nested.h"
#include "common/format/json/syntax.h"

enum { KEYS_REMEMBERED_MAX = 8192, REMEMBERED_SIZE_MAX = 256 };
#define SEVERAL_NAMES (MR_NO_NAME - 1)

/* One spelling of a key. */
struct mr_json_key {
    struct mr_slice text; /* all from the end of the value before, or the brace, to its own value */
    uint64_t words[2], masks[2]; /* its first 16 bytes */
    struct mr_slice *values;
    bool is_unknown;
    struct mr_json_key *next; /* that followed it last time; never NULL */
};

static void release(void *object)
{
    mr_text_pool_free(&((struct mr_json_object *)object)->pool);
}

/* A key that no text matches. */
static struct mr_json_key *new_stand_in(struct mr_arena *arena)
{
    struct mr_json_key *key = MR_NEW(arena, struct mr_json_key);
    *key = (struct mr_json_key){.words = {1}, .next = key};
    return key;
}

struct mr_json_object *mr_json_object_new(struct mr_arena *arena, const struct mr_column *members,
                                          size_t count)
{
    struct mr_json_object *object = MR_NEW(arena, struct mr_json_object);
    struct mr_name_index eldest = {.ignores_case = true};
    *object = (struct mr_json_object){.values = MR_NEW_ARRAY(arena, struct mr_slice *, count),
                                      .arena = arena,
                                      .folded_names = {.ignores_case = true},
                                      .unremembered = new_stand_in(arena)};
    object->first = object->unremembered;
    mr_arena_defer(arena, release, object);
    for (size_t i = 0; i < count; i++) {
        struct mr_slice name = mr_slice_of(members[i].name);
        mr_name_add(arena, &object->exact_names, name, i);
        if (mr_name_add(arena, &eldest, name, i) != i)
            mr_name_add(arena, &object->folded_names, name, SEVERAL_NAMES);
    }
    for (size_t i = 0; i < count; i++)
        mr_name_add(arena, &object->folded_names, mr_slice_of(members[i].name), i);
    return object;
}

static struct mr_slice quoted_part(struct mr_slice text)
{
    const char *quote = memchr(text.data, '"', text.size);
    return mr_slice_between(quote, mr_json_skip_string(quote));
}

static void resolve(struct mr_json_object *object, struct mr_json_key *key)
{
    mr_text_pool_clear(&object->pool);
    struct mr_slice name = mr_json_unquote(quoted_part(key->text), &object->pool);
    name.size = strnlen(name.data, name.size); /* as a column's name ends */
    size_t member = mr_name_find(&object->exact_names, name);
    if (member == MR_NO_NAME)
        member = mr_name_find(&object->folded_names, name);
    key->is_unknown = member >= SEVERAL_NAMES;
    key->values = key->is_unknown ? NULL : object->values[member];
}

static struct mr_json_key *remember(struct mr_json_object *object, struct mr_slice text)
{
    struct mr_json_key *key = MR_NEW(object->arena, struct mr_json_key);
    key->text = (struct mr_slice){mr_arena_copy(object->arena, text), text.size};
    key->next = object->unremembered;
    memcpy(key->words, text.data, MR_MIN(text.size, sizeof key->words));
    memset(key->masks, 0xff, MR_MIN(text.size, sizeof key->masks));
    mr_name_add(object->arena, &object->spellings, key->text, object->keys.count);
    return *MR_PUSH(object->arena, object->keys) = key;
}

/* For the key that follows the brace or comma at `at`, or blanks and that comma. */
static struct mr_json_key *look_up(struct mr_json_object *object, const char *at)
{
    const char *end = mr_json_skip_blanks(mr_json_skip_blanks(at) + 1);
    if (*end != '"' || (end = mr_json_skip_string(end)) == NULL ||
        *(end = mr_json_skip_blanks(end)) != ':')
        return NULL;
    struct mr_slice text = mr_slice_between(at, mr_json_skip_blanks(end + 1));
    size_t known = mr_name_find(&object->spellings, text);
    if (known != MR_NO_NAME)
        return object->keys.items[known];
    struct mr_json_key *key = object->unremembered;
    key->text = text;
    if (object->keys.count < KEYS_REMEMBERED_MAX && text.size <= REMEMBERED_SIZE_MAX)
        key = remember(object, text);
    resolve(object, key);
    return key;
}

MR_INLINE bool is_at(const struct mr_json_key *key, const char *at)
{
    if (((mr_load64(at) & key->masks[0]) ^ key->words[0]) |
        ((mr_load64(at + 8) & key->masks[1]) ^ key->words[1]))
        return false;
    for (size_t i = sizeof key->words; i < key->text.size; i += 8) {
        size_t from = MR_MIN(i, key->text.size - 8);
        if (mr_load64(at + from) != mr_load64(key->text.data + from))
            return false;
    }
    return true;
}

const char *mr_json_object_split(struct mr_json_object *object, const char *at, size_t row)
{
    const char *const start = at;
    object->unknown_key.size = object->repeated_key.size = 0;
    for (struct mr_json_key **expected = &object->first;;) {
        struct mr_json_key *key = *expected;
        if (!is_at(key, at)) {
            const char *mark = mr_json_skip_blanks(at + (at == start));
            if (*mark == '}')
                return mark + 1;
            if ((at != start && *mark != ',') || (key = look_up(object, at)) == NULL)
                return NULL;
            *expected = key;
        }
        const char *value = mr_json_skip_blanks(at + key->text.size);
        if (MR_UNLIKELY((at = mr_json_skip_value(value, 1)) == NULL))
            return NULL;
        if (key->values != NULL) {
            if (MR_UNLIKELY(key->values[row].size > 0))
                object->repeated_key = key->text;
            key->values[row] = mr_slice_between(value, at);
        } else if (MR_UNLIKELY(key->is_unknown)) {
            object->unknown_key = key->text;
        }
        expected = &key->next;
    }
}

/* A key that comes twice may be two that differ in letter case, which a survey would keep apart. */
void mr_json_object_refuse(const struct mr_json_object *object, struct mr_file_scan *scan,
                           size_t row)
{
    bool is_repeated = object->repeated_key.size > 0;
    struct mr_slice key = quoted_part(is_repeated ? object->repeated_key : object->unknown_key);
    struct mr_error error;
    mr_error_set(&error, MR_ERROR_INPUT, "the key %s %s",
                 MR_SHOW(((struct mr_slice){key.data + 1, key.size - 2})),
                 is_repeated ? "comes twice in one object" : "is not among the table's fields");
    mr_file_scan_fault(scan, row, MR_FAULT_MISFIT, &error);
}
