#include "common/column/block.h"
#include "common/column/hash.h"
#include "common/column/nested.h"
#include "common/column/pack.h"
#include "common/column/parse.h"
#include "common/column/print.h"
#include "common/column/row_key.h"
#include "common/value/zone.h"
#include "tests/unit/columns.h"

static struct mr_chunk any_chunk(void)
{
    static const int digits[] = {3, 18, 38};
    return random_chunk(flat_types, random_below(60), digits[random_below(3)]);
}

static struct mr_scalar cell(const struct mr_chunk *chunk, size_t column, size_t index)
{
    return mr_scalar_at(flat_types.items[column], &chunk->vectors[column],
                        mr_selected_row(chunk->selection, index));
}

/* The rows of `part` are those of `whole` from `first` on. */
static void assert_rows_at(const struct mr_chunk *whole, size_t first, const struct mr_chunk *part)
{
    for (size_t column = 0; column < part->width; column++)
        for (size_t i = 0; i < part->selection.count; i++)
            assert_same_scalar(flat_types.items[column], cell(whole, column, first + i),
                               cell(part, column, i));
}

TEST(a_builder_keeps_rows_of_any_forms_and_scales)
{
    struct mr_chunk_builder *builder = mr_chunk_builder_new(arena, flat_types);
    for (int round = 0; round < 60; round++) {
        struct mr_chunk parts[] = {any_chunk(), any_chunk(), any_chunk()};
        mr_chunk_builder_clear(builder);
        for (size_t i = 0; i < MR_COUNT(parts); i++)
            mr_chunk_append(builder, &parts[i]);
        struct mr_chunk whole = mr_chunk_builder_view(builder, 0);
        for (size_t i = 0, first = 0; i < MR_COUNT(parts); first += parts[i++].selection.count)
            assert_rows_at(&whole, first, &parts[i]);
    }
}

TEST(gathering_repeats_rows_and_adds_nulls)
{
    struct mr_chunk from = random_chunk(flat_types, 5, 38);
    struct mr_chunk_builder *builder = mr_chunk_builder_new(arena, flat_types);
    const uint32_t rows[] = {4, MR_NO_ROW, 4, 0};
    for (size_t column = 0; column < from.width; column++) {
        struct mr_type type = flat_types.items[column];
        mr_vector_gather(&builder->columns[column], &from.vectors[column], rows, MR_COUNT(rows));
        for (size_t i = 0; i < MR_COUNT(rows); i++)
            assert_same_scalar(type, mr_scalar_at(type, &builder->columns[column].vector, i),
                               rows[i] == MR_NO_ROW
                                   ? mr_null_scalar(type)
                                   : mr_scalar_at(type, &from.vectors[column], rows[i]));
    }
}

TEST(a_block_gives_back_its_rows_unless_it_is_cut)
{
    struct mr_block_decoder decoder = {0};
    struct mr_error error;
    for (int round = 0; round < 100; round++) {
        struct mr_chunk chunk = any_chunk(), read;
        struct mr_buffer *block = mr_buffer_new(arena);
        mr_block_encode(block, &chunk);
        assert_int_equal(mr_block_decode(&decoder, mr_buffer_slice(block), &read, &error), 0);
        assert_int_equal(read.selection.count, chunk.selection.count);
        assert_rows_at(&read, 0, &chunk);
        block->size = random_below(block->size);
        assert_int_equal(mr_block_decode(&decoder, mr_buffer_slice(block), &read, &error), -1);
    }
    mr_block_decoder_free(&decoder);
}

static void check_order(const struct mr_chunk *chunk, struct mr_key_field field)
{
    struct mr_slice keys[MR_CHUNK_ROWS];
    uint64_t hashes[MR_CHUNK_ROWS];
    mr_row_keys_encode((mr_key_fields){&field, 1}, chunk, mr_buffer_new(arena), keys);
    mr_hash_vector(&chunk->vectors[field.vector], chunk->selection, true, hashes);
    for (size_t i = 0; i < chunk->selection.count; i++) {
        struct mr_scalar a = cell(chunk, field.vector, i);
        assert_true(hashes[i] == mr_hash_scalar(&a));
        for (size_t j = 0; j < i; j++) {
            struct mr_scalar b = cell(chunk, field.vector, j);
            int order = sign_of(mr_scalar_compare(&a, &b));
            bool is_reversed = a.is_null || b.is_null ? field.has_nulls_first : field.is_descending;
            assert_int_equal(sign_of(mr_slice_compare(keys[i], keys[j])),
                             is_reversed ? -order : order);
            assert_int_equal(hashes[i] == hashes[j], order == 0);
        }
    }
}

TEST(keys_sort_and_hashes_agree_as_values_do)
{
    for (int round = 0; round < 60; round++) {
        struct mr_chunk chunk = any_chunk();
        for (size_t i = 0; i < chunk.width; i++)
            check_order(&chunk, (struct mr_key_field){i, flat_types.items[i], random_below(2),
                                                      random_below(2), true});
    }
}

TEST(keys_give_back_their_rows)
{
    for (int round = 0; round < 100; round++) {
        struct mr_chunk chunk = any_chunk();
        struct mr_chunk_builder *builder = mr_chunk_builder_new(arena, flat_types);
        struct mr_slice keys[MR_CHUNK_ROWS];
        mr_key_fields fields = {0};
        for (size_t i = chunk.width; i-- > 0;)
            *MR_PUSH(arena, fields) =
                (struct mr_key_field){i, flat_types.items[i], random_below(2), random_below(2)};
        mr_row_keys_encode(fields, &chunk, mr_buffer_new(arena), keys);
        mr_row_keys_decode(fields, keys, builder->count = chunk.selection.count, builder->columns);
        struct mr_chunk read = mr_chunk_builder_view(builder, 0);
        assert_rows_at(&read, 0, &chunk);
        for (size_t i = 0; i < builder->count; i++)
            assert_int_equal(keys[i].size, 0);
    }
}

TEST(a_number_has_one_hash_at_any_scale)
{
    uint64_t hash = mr_hash_scalar(&(struct mr_scalar){MR_FORM_DECIMALS, .decimal = {-15, 1}});
    for (struct mr_scalar same = mr_number_scalar((struct mr_decimal){-15, 1});
         same.decimal.scale < 37; same.decimal.scale++) {
        assert_true(mr_hash_scalar(&same) == hash);
        same.decimal.units *= 10;
    }
}

TEST(values_survive_packing_and_json)
{
    struct mr_text_pool pool = {0};
    for (int round = 0; round < 10000; round++) {
        struct mr_type type = flat_types.items[random_below(flat_types.count)];
        struct mr_scalar value = random_scalar(type, 38);
        struct mr_buffer *packed = mr_buffer_new(arena), *json = mr_buffer_new(arena);
        mr_pack_type(packed, type);
        mr_pack_scalar(packed, value);
        struct mr_unpacker from = {arena, mr_buffer_slice(packed)};
        assert_true(mr_type_equal(mr_unpack_type(&from), type));
        assert_same_scalar(type, mr_unpack_scalar(&from), value);
        assert_false(from.is_damaged);
        mr_print_json(json, type, value);
        assert_same_scalar(type, mr_scalar_of_json(type, mr_buffer_slice(json), &pool), value);
    }
    mr_text_pool_free(&pool);
}

static const char *respelt(struct mr_type type, const char *text)
{
    struct mr_scalar value;
    return mr_parse_scalar(type, mr_slice_of(text), &value) ? printed(type, value) : "refused";
}

TEST(values_print_in_their_shortest_form)
{
    assert_string_equal(respelt(MR_TYPE(NUMBER), " +1_000.50e1 "), "10005");
    assert_string_equal(respelt(MR_TYPE(NUMBER), "1e38"), "refused");
    assert_string_equal(respelt(MR_QUOTIENT_TYPE, "0.6666666666"), "0.666667");
    assert_string_equal(respelt(MR_QUOTIENT_TYPE, "0.0001234567"), "0.000123");
    assert_string_equal(respelt(MR_QUOTIENT_TYPE, "-0.00001234567"), "-0.0000123457");
    assert_string_equal(respelt(MR_TYPE(DOUBLE), "0.30000000000000004"), "0.30000000000000004");
    assert_string_equal(respelt(MR_TYPE(DOUBLE), "1e15"), "1000000000000000");
    assert_string_equal(respelt(MR_TYPE(DOUBLE), "10e15"), "1e+16");
    assert_string_equal(respelt(MR_TYPE(DOUBLE), "0.000015"), "1.5e-05");
    assert_string_equal(respelt(MR_TYPE(DOUBLE), "5e-324"), "5e-324");
    assert_string_equal(respelt(MR_TYPE(DATE), "2023-02-29"), "refused");
    assert_string_equal(respelt(MR_TYPE(TIMESTAMP), "1970-1-1T0:30:00.250+01"),
                        "1969-12-31 23:30:00.25");
    assert_string_equal(respelt(MR_TYPE(INTERVAL), "14 mons 1.5 days ago"),
                        "-1 year -2 months -1 day -12:00:00");
}

TEST(json_is_walked_past_brackets_in_strings)
{
    struct mr_text_pool pool = {0};
    struct mr_slice key, value;
    struct mr_json_cursor cursor =
        mr_json_open(mr_slice_of("{\"\\ud83d\\ude00\\ud83d\" : [\"]\\\"\",{}] ,\"b\":1}"));
    assert_true(mr_json_next(&cursor, &key, &value));
    assert_string_equal(mr_arena_copy(arena, mr_json_unquote(key, &pool)), "😀\xef\xbf\xbd");
    assert_string_equal(mr_arena_copy(arena, value), "[\"]\\\"\",{}]");
    assert_true(mr_json_next(&cursor, &key, &value));
    assert_false(mr_json_next(&cursor, &key, &value));
    mr_text_pool_free(&pool);
}

TEST(the_calendar_counts_each_day_once)
{
    struct mr_civil_date date = {-400, 1, 1};
    for (int64_t days = mr_days_of(date); date.year < 2401; days++) {
        struct mr_civil_date found = mr_civil_date_of(days);
        if (memcmp(&found, &date, sizeof date) != 0 || mr_days_of(date) != days)
            fail_msg("%d-%d-%d", date.year, date.month, date.day);
        date.day = date.day % mr_days_in_month(date.year, date.month) + 1;
        date.month = date.day > 1 ? date.month : date.month % 12 + 1;
        date.year += date.day == 1 && date.month == 1;
    }
    assert_int_equal(mr_days_of((struct mr_civil_date){1970, 1, 1}), 0);
}

TEST(a_zone_changes_its_offset_to_the_second)
{
    const int64_t spring = 1678604400, in_800_years = INT64_C(86400) * 146097 * 2;
    struct mr_zone *zone;
    struct mr_error error;
    assert_int_equal(mr_zone_open(arena, "America/New_York", &zone, &error), 0);
    assert_int_equal(mr_zone_offset(zone, spring - 1), -5 * 3600);
    assert_int_equal(mr_zone_offset(zone, spring), -4 * 3600);
    assert_int_equal(mr_zone_offset(zone, spring + in_800_years), -4 * 3600);
    assert_int_equal(mr_zone_open(arena, "-03:30", &zone, &error), 0);
    assert_int_equal(mr_zone_offset(zone, spring), -12600);
    assert_int_equal(mr_zone_open(arena, "Asia", &zone, &error), -1);
    assert_int_equal(mr_zone_open(arena, "localtime", &zone, &error), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_builder_keeps_rows_of_any_forms_and_scales),
        CASE(gathering_repeats_rows_and_adds_nulls),
        CASE(a_block_gives_back_its_rows_unless_it_is_cut),
        CASE(keys_sort_and_hashes_agree_as_values_do),
        CASE(keys_give_back_their_rows),
        CASE(a_number_has_one_hash_at_any_scale),
        CASE(values_survive_packing_and_json),
        CASE(values_print_in_their_shortest_form),
        CASE(json_is_walked_past_brackets_in_strings),
        CASE(the_calendar_counts_each_day_once),
        CASE(a_zone_changes_its_offset_to_the_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
