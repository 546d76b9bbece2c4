#include "common/text/utf8.h"

#include <iconv.h>

#include "tests/unit/unit.h"

enum { ROUNDS = 50000, LONGEST = 400 };

/* The bytes on each side of every boundary in the encoding. */
#define EDGES BYTES("a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xff")

/* The first character by the C library, and whether the whole text is valid. */
static bool convert(iconv_t converter, struct mr_slice text, uint32_t *first)
{
    uint32_t characters[LONGEST] = {0};
    char *from = (char *)text.data, *to = (char *)characters;
    size_t room = sizeof characters;
    bool is_valid = iconv(converter, &from, &text.size, &to, &room) != (size_t)-1;
    *first = le32toh(characters[0]);
    return is_valid;
}

TEST(short_texts_are_judged_as_iconv_judges_them)
{
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_slice text = random_text(EDGES, 5);
        uint32_t expected, character;
        assert_int_equal(mr_utf8_is_valid(text), convert(converter, text, &expected));
        assert_int_equal(mr_utf8_decode(text, &character) > 0 ? character : 0, expected);
    }
    assert_int_equal(iconv_close(converter), 0);
}

TEST(one_changed_byte_is_found_anywhere_in_a_long_text)
{
    static const char *const characters[] = {"a", "é", "中", "😀"};
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    struct mr_buffer *text = mr_buffer_new(arena);
    for (int round = 0; round < ROUNDS / 10; round++) {
        text->size = 0;
        for (size_t count = 1 + random_below(LONGEST / 4); count > 0; count--)
            mr_buffer_append_text(text, characters[random_below(MR_COUNT(characters))]);
        assert_true(mr_utf8_is_valid(mr_buffer_slice(text)));
        text->data[random_below(text->size)] = (char)random_word();
        uint32_t first;
        assert_int_equal(mr_utf8_is_valid(mr_buffer_slice(text)),
                         convert(converter, mr_buffer_slice(text), &first));
    }
    assert_int_equal(iconv_close(converter), 0);
}

TEST(a_character_is_judged_whole_where_two_blocks_meet)
{
    enum { BLOCK = 2048 };
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    struct mr_buffer *text = mr_buffer_new(arena);
    for (int round = 0; round < ROUNDS; round++) {
        struct mr_slice middle = random_text(EDGES, 5);
        size_t before = round % 2 * (BLOCK - 4) + random_below(10);
        while (text->size < before)
            mr_buffer_append_text(text, text->size + strlen("中") <= before ? "中" : "a");
        mr_buffer_append(text, middle);
        mr_buffer_append_text(text, "中中中");
        uint32_t first;
        assert_int_equal(mr_utf8_is_valid(mr_buffer_slice(text)),
                         convert(converter, middle, &first));
        text->size = 0;
    }
    assert_int_equal(iconv_close(converter), 0);
}

TEST(case_is_folded_beyond_ascii_and_other_bytes_stay)
{
    struct mr_buffer lower = {0};
    mr_utf8_lowercase(&lower, BYTES("ÉCOLE Жук 中\xff\xc3 Z @AZ[`az{ ASCII ONLY"));
    assert_string_equal(mr_buffer_finish(&lower, arena),
                        "école жук 中\xff\xc3 z @az[`az{ ascii only");
    assert_true(mr_utf8_equal_ignoring_case(BYTES("Größe"), BYTES("GRÖßE")));
    assert_false(mr_utf8_equal_ignoring_case(BYTES("\xe9"), BYTES("é")));
    assert_false(mr_utf8_equal_ignoring_case(BYTES("ab"), BYTES("A")));
}

TEST(any_bytes_become_a_json_string)
{
    json_t *json = mr_json_text("中\xff!");
    assert_string_equal(json_string_value(json), "中\ufffd!");
    json_decref(json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(short_texts_are_judged_as_iconv_judges_them),
        CASE(one_changed_byte_is_found_anywhere_in_a_long_text),
        CASE(a_character_is_judged_whole_where_two_blocks_meet),
        CASE(case_is_folded_beyond_ascii_and_other_bytes_stay),
        CASE(any_bytes_become_a_json_string),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
