#include "common/config/format.h"

#include <strings.h>

#include "common/format/text/known_patterns.h"
#include "common/storage/layout.h"
#include "common/text/decoder.h"
#include "common/text/pattern.h"
#include "common/text/utf8.h"
#include "common/value/zone.h"

#define FIELD(name, type) #name, type, offsetof(struct mr_format, name)

enum { SEPARATOR_SIZE_MAX = 64 };

static const char *const answers[] = {"", "yes", "no", NULL};
static const char *const marks[] = {"", "point", "comma", NULL};
static const char *const date_orders[] = {"", "dmy", "mdy", NULL};
static const char *const input_kinds[] = {"", "csv", "jsonl", "json", "parquet", "xlsx", NULL};

const struct mr_setting mr_format_settings[] = {
    {FIELD(from, MR_SETTING_CHOICE), "the files' format (default: by their names' endings)",
     .choices = input_kinds},
    {FIELD(encoding, MR_SETTING_TEXT), "any iconv name, such as gbk (default UTF-8)",
     .placeholder = "NAME"},
    {FIELD(separator, MR_SETTING_TEXT), "any string (default: comma, tab, semicolon or |)"},
    {FIELD(pattern, MR_SETTING_TEXT),
     "named groups are the columns; `combined` is a web server's log", .placeholder = "RE"},
    {FIELD(columns, MR_SETTING_LIST), "the columns' names, in the file's order",
     .most = MR_COLUMNS_MAX},
    {FIELD(header, MR_SETTING_CHOICE), "whether a row names the columns", .choices = answers},
    {FIELD(decimal, MR_SETTING_CHOICE), "the decimal mark", .choices = marks},
    {FIELD(quotes, MR_SETTING_CHOICE), "whether cells may be quoted as in CSV", .choices = answers},
    {FIELD(date_order, MR_SETTING_CHOICE), "how to read 05/06/2023", .choices = date_orders},
    {FIELD(skip_lines, MR_SETTING_NUMBER), "lines to pass over at the top of each file",
     .most = 1000},
    {FIELD(keep_totals, MR_SETTING_BOOL), "read a row that looks like one of totals as data"},
    {FIELD(drop_totals, MR_SETTING_BOOL), "pass over rows of totals, and say how many"},
    {FIELD(skip_footer, MR_SETTING_NUMBER), "rows to pass over at the end of each file",
     .most = 1000},
    {FIELD(trim, MR_SETTING_CHOICE), "whether white space round a cell is dropped (default yes)",
     .choices = answers},
    {FIELD(null, MR_SETTING_LITERALS), "a cell that means no value; can be repeated", .most = 64},
    {FIELD(escape, MR_SETTING_TEXT), "what stands before a quote inside quotes (default: a quote)",
     .placeholder = "C"},
    {FIELD(pad_rows, MR_SETTING_BOOL), "read a short row's last cells as empty"},
    {FIELD(any_currency, MR_SETTING_BOOL), "add amounts whose currencies differ"},
    {FIELD(time_zone, MR_SETTING_TEXT),
     "the zone for times that have an offset, such as Asia/Shanghai", .placeholder = "NAME"},
    {FIELD(sheet, MR_SETTING_TEXT), "of a workbook (default: its only sheet with data)",
     .placeholder = "NAME"},
    {FIELD(union_by_name, MR_SETTING_BOOL), "a column that some files lack is empty there"},
    {0},
};

static int check_separator(struct mr_format *format, struct mr_error *error)
{
    if (format->pattern != NULL)
        return mr_fail(error, MR_ERROR_USAGE, "give a separator or a pattern, not both");
    if (strcmp(format->separator, "\\t") == 0 || strcasecmp(format->separator, "tab") == 0)
        format->separator = "\t";
    if (strpbrk(format->separator, "\r\n") != NULL ||
        !mr_utf8_is_valid(mr_slice_of(format->separator)))
        return mr_fail(error, MR_ERROR_USAGE, "a separator must be UTF-8, with no line end");
    if (strlen(format->separator) > SEPARATOR_SIZE_MAX)
        return mr_fail(error, MR_ERROR_USAGE, "the separator is longer than the limit of %d bytes",
                       SEPARATOR_SIZE_MAX);
    return 0;
}

static int check_pattern(struct mr_arena *arena, struct mr_format *format, struct mr_error *error)
{
    struct mr_pattern *pattern;
    format->pattern = mr_known_pattern(format->pattern);
    if (mr_pattern_compile(arena, format->pattern, 0, &pattern, error) != 0)
        return -1;
    if (format->columns.count > 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "a pattern's groups name the columns; drop --columns");
    format->columns = mr_pattern_names(pattern);
    if (format->columns.count == 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the pattern needs named groups, such as (?<status>[0-9]+)");
    return 0;
}

static int check_escape(struct mr_format *format, struct mr_error *error)
{
    if (format->escape[1] != '\0' || format->escape[0] <= ' ' || format->escape[0] > '~')
        return mr_fail(error, MR_ERROR_USAGE, "escape is one ASCII character, such as '\\'");
    if (format->quotes == MR_NO || format->pattern != NULL)
        return mr_fail(error, MR_ERROR_USAGE, "escape has no effect where cells have no quotes");
    format->escape = format->escape[0] == '"' ? NULL : format->escape;
    return 0;
}

static int blame(const struct mr_node *map, const char *key, struct mr_error *error)
{
    mr_node_blame(mr_node_find(map, key), error);
    return -1;
}

int mr_format_read(struct mr_arena *arena, const struct mr_node *map, struct mr_format *format,
                   struct mr_error *error)
{
    struct mr_decoder *decoder;
    struct mr_zone *zone;
    *format = (struct mr_format){0};
    if (mr_settings_read(arena, mr_format_settings, "format key", map, format, error) != 0)
        return -1;
    if (format->encoding != NULL && mr_decoder_open(arena, format->encoding, &decoder, error) != 0)
        return blame(map, "encoding", error);
    if (format->separator != NULL && check_separator(format, error) != 0)
        return blame(map, "separator", error);
    if (format->pattern != NULL && check_pattern(arena, format, error) != 0)
        return blame(map, "pattern", error);
    if (format->escape != NULL && check_escape(format, error) != 0)
        return blame(map, "escape", error);
    if (format->time_zone != NULL && mr_zone_open(arena, format->time_zone, &zone, error) != 0)
        return blame(map, "time_zone", error);
    if (format->keep_totals && format->drop_totals)
        return mr_node_fail(mr_node_find(map, "drop_totals"), error,
                            "give --keep-totals or --drop-totals, not both");
    return 0;
}

static bool overrules(const struct mr_node *own, const char *key)
{
    /* Of each pair, a format has only one. */
    static const char *const rivals[][2] = {{"separator", "pattern"},
                                            {"columns", "pattern"},
                                            {"escape", "pattern"},
                                            {"keep_totals", "drop_totals"}};
    for (size_t i = 0; i < MR_COUNT(rivals); i++)
        for (size_t side = 0; side < 2; side++)
            if (strcmp(key, rivals[i][side]) == 0 && mr_node_find(own, rivals[i][1 - side]) != NULL)
                return true;
    return mr_node_find(own, key) != NULL;
}

const struct mr_node *mr_format_merge(struct mr_arena *arena, const struct mr_node *shared,
                                      const struct mr_node *own)
{
    if (shared == NULL || own == NULL)
        return own != NULL ? own : shared;
    struct mr_node *merged = MR_NEW(arena, struct mr_node);
    *merged = (struct mr_node){MR_NODE_MAP, own->place};
    MR_EACH(key, own->children)
        *MR_PUSH(arena, merged->children) = *key;
    MR_EACH(key, shared->children)
        if (!overrules(own, key->key))
            *MR_PUSH(arena, merged->children) = *key;
    return merged;
}
