#include "common/format/text/row_index.h"

#include "common/base/buffer.h"
#include "tests/unit/unit.h"

enum { ROUNDS = 1500 };

struct expected_rows {
    mr_numbers stops, row_ends;
};

static void append_cell(struct mr_buffer *text)
{
    static const char *const pieces[] = {
        "a", "12", "é", " ", ",", "\"\"", "a long stretch of some words"};
    enum { BARE_PIECES = 4 };
    bool is_quoted = random_below(3) == 0;
    mr_buffer_append_text(text, is_quoted ? "\"" : "");
    for (size_t left = random_below(4); left > 0; left--)
        mr_buffer_append_text(text,
                              pieces[random_below(is_quoted ? MR_COUNT(pieces) : BARE_PIECES)]);
    mr_buffer_append_text(text, is_quoted ? "\"" : "");
}

static void append_plain_row(struct mr_buffer *text, struct expected_rows *expected)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    bool has_empty_cells = random_below(20) == 0; /* so that a block is full of stops */
    mr_buffer_append_text(text, "x,");
    *MR_PUSH(arena, expected->stops) = text->size - 1;
    for (size_t left = 1 + random_below(has_empty_cells ? 150 : 6); left > 0; left--) {
        if (!has_empty_cells)
            append_cell(text);
        *MR_PUSH(arena, expected->stops) = text->size;
        mr_buffer_append_text(text, left > 1 ? "," : line_ends[random_below(MR_COUNT(line_ends))]);
    }
    *MR_PUSH(arena, expected->row_ends) = expected->stops.count - 1;
}

static void assert_indexed(struct mr_row_index *index, struct mr_slice text,
                           struct expected_rows expected)
{
    while (expected.row_ends.count > 0 &&
           expected.stops.items[expected.row_ends.items[expected.row_ends.count - 1]] >=
               MR_INDEXED_SIZE_MAX)
        expected.row_ends.count--;
    for (index->vector_width = 0; index->vector_width <= mr_widest_vectors();
         index->vector_width++) {
        mr_row_index_build(index, text);
        assert_int_equal(index->row_count, expected.row_ends.count);
        for (size_t row = 0, stop = 0; row < expected.row_ends.count; row++) {
            assert_int_equal(index->row_ends[row], expected.row_ends.items[row]);
            for (; stop <= index->row_ends[row]; stop++)
                assert_int_equal(index->stops[stop], expected.stops.items[stop]);
        }
    }
}

static struct mr_row_index *new_index(void)
{
    struct mr_row_index *index = MR_NEW(arena, struct mr_row_index);
    index->separator = ',';
    index->has_quotes = true;
    index->escape = '\\';
    return index;
}

TEST(every_vector_width_finds_the_plain_rows_and_stops_at_any_other)
{
    static const char *const others[] = {"",           "5\" disk,b\n", "\"a\"b,c\n",
                                         "a, \"b\"\n", "\"a\nb\",c\n", "\"open\n",
                                         "a\\b\n",     "no line end"};
    struct mr_row_index *index = new_index();
    struct mr_buffer *text = mr_buffer_new(arena);
    for (int round = 0; round < ROUNDS; round++) {
        struct expected_rows expected = {0}, later = {0};
        size_t other = random_below(MR_COUNT(others));
        text->size = 0;
        for (size_t left = 1 + random_below(round % 50 == 0 ? 1500 : 12); left > 0; left--)
            append_plain_row(text, &expected);
        mr_buffer_append_text(text, others[other]);
        size_t size = text->size;
        append_plain_row(text, &later);
        bool is_end = other == 0 || other == MR_COUNT(others) - 1; /* a row stands past it */
        assert_indexed(index, (struct mr_slice){text->data, is_end ? size : text->size}, expected);
    }
}

TEST(it_notices_doubled_quotes_and_wide_characters_wherever_they_stand)
{
    struct mr_row_index *index = new_index();
    for (index->vector_width = 0; index->vector_width <= mr_widest_vectors();
         index->vector_width++) {
        for (int place = 0; place < 3 * MR_BLOCK; place++) {
            mr_row_index_build(index,
                               mr_slice_of(mr_arena_format(arena, "\"%*s\"\"\"\n", place, "")));
            assert_true(index->row_count == 1 && index->has_doubled_quote);
            mr_row_index_build(index, mr_slice_of(mr_arena_format(arena, "%*s\x80\n", place, "")));
            assert_true(index->row_count == 1 && !index->is_ascii);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_vector_width_finds_the_plain_rows_and_stops_at_any_other),
        CASE(it_notices_doubled_quotes_and_wide_characters_wherever_they_stand),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
