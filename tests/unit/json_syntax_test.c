#include <jansson.h>

#include "common/format/json/object.h"
#include "common/format/json/syntax.h"
#include "tests/unit/unit.h"

enum { ROUNDS = 40000 };

static const char *const records[] = {
    "{\"a\":1,\"b\":[true,false,null],\"c\":{\"a\":-0.5e-3,\"d\":[]}}",
    "{ \"a\" : \"x\\\"\\\\\\u00e9\" ,\t\"b\": 1234567890.10 }",
    "{\"a key of more than sixteen bytes\": {} , \"a\": 0}",
    "{\"b\": \"a text that is longer than one vector\", \"a\": [[1, 2], {\"k\": 0}]}",
    "{}",
};

/* With a line end, and a few bytes changed, added or dropped. */
static struct mr_slice damaged_record(void)
{
    static const char bytes[] = "{}[]\",:\\ 01.-eEtu/\t\x01";
    struct mr_buffer text = {0};
    const char *record = records[random_below(MR_COUNT(records))];
    for (const char *at = record; *at != '\0'; at++) {
        size_t luck = random_below(3 * strlen(record));
        if (luck < 2)
            mr_buffer_append_byte(&text, bytes[random_below(sizeof bytes - 1)]);
        if (luck != 1 && luck != 2)
            mr_buffer_append_byte(&text, *at);
    }
    mr_buffer_append_byte(&text, '\n');
    return mr_slice_of(mr_buffer_finish(&text, arena));
}

static bool ends_line(const char *end)
{
    return end != NULL && *mr_json_skip_blanks(end) == '\n';
}

static void assert_member(const json_t *object, const char *name, struct mr_slice found)
{
    json_t *own = json_loadb(found.size > 0 ? found.data : "", found.size,
                             JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const json_t *expected = json_object_get(object, name);
    assert_true(expected == NULL ? found.size == 0 : json_equal(own, expected));
    json_decref(own);
}

TEST(records_are_sound_and_have_the_members_that_jansson_finds)
{
    static const struct mr_column members[] = {{"a"}, {"b"}};
    struct mr_json_object *object = mr_json_object_new(arena, members, MR_COUNT(members));
    struct mr_slice values[2];
    size_t sound = 0;
    object->values[0] = &values[0];
    object->values[1] = &values[1];
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_slice text = damaged_record();
        json_error_t fault;
        json_t *json =
            json_loadb(text.data, text.size,
                       JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
        if (json == NULL && json_error_code(&fault) == json_error_numeric_overflow)
            continue;
        const char *start = mr_json_skip_blanks(text.data);
        values[0] = values[1] = (struct mr_slice){0};
        if (ends_line(mr_json_skip_value(start, 0)) != (json != NULL) ||
            (*start == '{' && ends_line(mr_json_object_split(object, start, 0)) != (json != NULL)))
            fail_msg("%s was misjudged", MR_SHOW(text));
        for (size_t i = 0; json_is_object(json) && i < MR_COUNT(members); i++)
            assert_member(json, members[i].name, values[i]);
        sound += json != NULL;
        json_decref(json);
    }
    assert_true(sound > ROUNDS / 4 && sound < ROUNDS * 3 / 4);
}

static struct mr_slice nested_lists(size_t depth)
{
    char *text = mr_arena_allocate(arena, 2 * depth + 1, 1);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    text[2 * depth] = '\n';
    return (struct mr_slice){text, 2 * depth};
}

TEST(nesting_has_a_limit_that_the_message_names)
{
    struct mr_error error;
    assert_true(ends_line(mr_json_skip_value(nested_lists(MR_JSON_DEPTH_MAX).data, 0)));
    assert_null(mr_json_skip_value(nested_lists(MR_JSON_DEPTH_MAX + 1).data, 0));
    mr_json_explain(nested_lists(1000000), &error);
    assert_contains(error.message, "deeper than the limit of 64");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(records_are_sound_and_have_the_members_that_jansson_finds),
        CASE(nesting_has_a_limit_that_the_message_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
