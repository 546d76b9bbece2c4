#include "common/format/text/totals.h"

#include <strings.h>

#include "common/format/text/cell.h"

#define SURE MR_SURE_LABEL
#define PLAIN MR_PLAIN_LABEL
#define LOOSE MR_LOOSE_LABEL
#define IDEOGRAPH_SIZE ((size_t)3)

const struct mr_total_word mr_total_words[] = {
    {"total", PLAIN, LOOSE, LOOSE},
    {"totals", PLAIN, LOOSE, LOOSE},
    {"grand total", SURE, PLAIN},
    {"grand_total", SURE},
    {"subtotal", SURE, PLAIN, PLAIN},
    {"sub total", SURE},
    {"sub-total", SURE},
    {"sum", PLAIN},
    {"summe", PLAIN, LOOSE, LOOSE},
    {"gesamt", PLAIN, LOOSE, LOOSE},
    {"insgesamt", PLAIN},
    {"gesamtsumme", SURE},
    {"zwischensumme", SURE},
    {"gesamtergebnis", SURE},
    {"sous-total", SURE},
    {"total général", SURE},
    {"total general", SURE},
    {"totale", PLAIN},
    {"totaal", PLAIN},
    {"Итого", SURE},
    {"ИТОГО", SURE},
    {"Всего", PLAIN},
    {"ВСЕГО", PLAIN},
    {"합계", SURE},
    {"合计", SURE, PLAIN, PLAIN},
    {"总计", SURE, LOOSE, PLAIN},
    {"小计", SURE, LOOSE, PLAIN},
    {"共计", SURE},
    {"汇总", SURE, MR_NO_LABEL, LOOSE},
    {"本日合计", SURE},
    {"本月合计", SURE},
    {"本期合计", SURE},
    {"本年合计", SURE},
    {"本页合计", SURE},
    {"本月累计", SURE},
    {"本年累计", SURE},
    {"合計", SURE, PLAIN, PLAIN},
    {"總計", SURE},
    {"総計", SURE},
    {"小計", SURE},
    {0},
};

const struct mr_emphasis mr_emphases[] = {{"**", "**"}, {"[", "]"}, {"【", "】"}, {0}};

static const char *const summary_words[] = {"average", "avg",     "mean",    "count",  "min",
                                            "max",     "minimum", "maximum", "median", "平均",
                                            "平均值",  "计数",    "最大值",  "最小值"};

static bool starts_with(struct mr_slice text, struct mr_slice word)
{
    return text.size >= word.size && (text.data[0] | 0x20) == (word.data[0] | 0x20) &&
           strncasecmp(text.data, word.data, word.size) == 0;
}

/* Without what explains it, as in `Total:`, `Total (USD)` and `合计：3笔`. */
static struct mr_slice without_remark(struct mr_slice cell)
{
    for (size_t at = 0; at < cell.size; at++) {
        struct mr_slice rest = mr_slice_from(cell, at);
        char byte = cell.data[at];
        if (byte == ':' || byte == '(' ||
            (byte == *"：" && (mr_slice_skip(&rest, "：") || mr_slice_skip(&rest, "（"))))
            return mr_slice_trim((struct mr_slice){cell.data, at});
    }
    return mr_slice_trim(cell);
}

/* Without what sets it off, as in `**Total**` and `【合计】`. */
static struct mr_slice without_emphasis(struct mr_slice cell)
{
    for (const struct mr_emphasis *emphasis = mr_emphases; emphasis->opening != NULL; emphasis++) {
        struct mr_slice inside = cell;
        if (cell.size == 0 || cell.data[0] != emphasis->opening[0])
            continue;
        struct mr_slice closing = mr_slice_of(emphasis->closing);
        if (mr_slice_skip(&inside, emphasis->opening) && inside.size > closing.size &&
            starts_with(mr_slice_from(inside, inside.size - closing.size), closing))
            return (struct mr_slice){inside.data, inside.size - closing.size};
    }
    return cell;
}

/* A label of two Chinese or Korean characters is often spread to its cell's width: `合　　计`. */
static struct mr_slice closed_up(struct mr_slice cell, char room[static 2 * IDEOGRAPH_SIZE])
{
    if (cell.size <= 2 * IDEOGRAPH_SIZE || !mr_starts_ideograph(cell.data[0]))
        return cell;
    struct mr_slice rest = mr_slice_from(cell, IDEOGRAPH_SIZE);
    while (mr_slice_skip(&rest, " ") || mr_slice_skip(&rest, "\u3000"))
        continue;
    if (rest.size != IDEOGRAPH_SIZE)
        return cell;
    memcpy(room, cell.data, IDEOGRAPH_SIZE);
    memcpy(room + IDEOGRAPH_SIZE, rest.data, IDEOGRAPH_SIZE);
    return (struct mr_slice){room, 2 * IDEOGRAPH_SIZE};
}

static enum mr_total_label label_by(const struct mr_total_word *entry, struct mr_slice cell)
{
    struct mr_slice word = mr_slice_of(entry->text);
    if (cell.size <= word.size)
        return starts_with(cell, word) ? entry->alone : MR_NO_LABEL;
    bool needs_space = (word.data[0] & 0x80) == 0;
    size_t last = cell.size - word.size;
    if (starts_with(mr_slice_from(cell, last), word) &&
        (!needs_space || cell.data[last - 1] == ' '))
        return entry->at_end;
    if (starts_with(cell, word) && (!needs_space || cell.data[word.size] == ' '))
        return entry->at_start;
    return MR_NO_LABEL;
}

static bool has_letter(struct mr_slice cell)
{
    for (size_t at = 0; at < cell.size; at++)
        if ((unsigned char)cell.data[at] >= 'A')
            return true;
    return false;
}

enum { EDGE_SIZE = 3, EDGE_HASHES = 4096 }; /* no word is shorter */

/* Of the bytes at a word's start or end, in any case. */
static size_t edge_hash(const char *bytes)
{
    size_t hash = 0;
    for (size_t at = 0; at < EDGE_SIZE; at++)
        hash = hash * 251 + (size_t)(bytes[at] | 0x20);
    return hash % EDGE_HASHES;
}

static bool starts_word[EDGE_HASHES], ends_word[EDGE_HASHES];

__attribute__((constructor)) static void index_words(void)
{
    for (const struct mr_total_word *entry = mr_total_words; entry->text != NULL; entry++) {
        starts_word[edge_hash(entry->text)] = true;
        ends_word[edge_hash(strchr(entry->text, '\0') - EDGE_SIZE)] |= entry->at_end != MR_NO_LABEL;
    }
    for (size_t i = 0; i < MR_COUNT(summary_words); i++)
        starts_word[edge_hash(summary_words[i])] = true;
}

/* Every cell of a sample is asked for its label, and few have one. */
static bool may_be_label(struct mr_slice cell)
{
    return cell.size >= EDGE_SIZE && (starts_word[edge_hash(cell.data)] ||
                                      ends_word[edge_hash(cell.data + cell.size - EDGE_SIZE)]);
}

static enum mr_total_label label_of(struct mr_slice cell)
{
    enum { LONGEST = 80 };
    enum mr_total_label label = MR_NO_LABEL;
    if (cell.size > LONGEST || !has_letter(cell))
        return label;
    char room[2 * IDEOGRAPH_SIZE];
    cell = closed_up(without_remark(without_emphasis(cell)), room);
    if (!may_be_label(cell))
        return label;
    for (const struct mr_total_word *entry = mr_total_words; entry->text != NULL; entry++) {
        enum mr_total_label found = label_by(entry, cell);
        label = MR_MAX(label, found);
    }
    for (size_t i = 0; i < MR_COUNT(summary_words) && label == MR_NO_LABEL; i++)
        if (cell.size == strlen(summary_words[i]) &&
            starts_with(cell, mr_slice_of(summary_words[i])))
            label = MR_SUMMARY_LABEL;
    return label;
}

static size_t first_filled(mr_slices cells)
{
    size_t at = 0;
    while (at < cells.count && mr_cell_is_missing(cells.items[at]))
        at++;
    return at;
}

enum mr_total_label mr_row_label(mr_slices cells)
{
    size_t at = first_filled(cells);
    return at < cells.count ? label_of(cells.items[at]) : MR_NO_LABEL;
}

enum mr_total_label mr_row_inner_label(mr_slices cells)
{
    enum mr_total_label label = MR_NO_LABEL;
    for (size_t at = first_filled(cells) + 1; at < cells.count; at++) {
        enum mr_total_label found = label_of(cells.items[at]);
        label = MR_MAX(label, found);
    }
    return label;
}

struct shape {
    size_t numbers, words; /* in the cells after the label */
    bool has_gap;          /* a cell beside the label is empty */
};

static struct shape shape_of(mr_slices cells)
{
    size_t label = first_filled(cells);
    struct shape shape = {.has_gap =
                              label > 0 || (cells.count > 2 && mr_cell_is_missing(cells.items[1]))};
    for (size_t at = label + 1; at < cells.count; at++) {
        bool is_number = mr_cell_is_number(cells.items[at]);
        shape.numbers += is_number;
        shape.words += !is_number && !mr_cell_is_missing(cells.items[at]);
    }
    return shape;
}

enum mr_total_label mr_row_keyed_label(const struct mr_layout *layout, mr_slices cells)
{
    size_t keys = mr_label_column(layout);
    if (keys == 0 || keys >= cells.count)
        return MR_NO_LABEL;
    mr_slices rest = {cells.items + keys, cells.count - keys};
    enum mr_total_label label = mr_row_label(rest);
    return label >= PLAIN && shape_of(rest).numbers > 0 ? label : MR_NO_LABEL;
}

bool mr_row_is_total(const struct mr_layout *layout, mr_slices cells)
{
    if (mr_row_keyed_label(layout, cells) >=
        (layout->totals_evidence & MR_KEYED_LABELS_ARE_TOTALS ? PLAIN : SURE))
        return true;
    enum mr_total_label label = mr_row_label(cells);
    if (label < LOOSE || layout->width < 2)
        return false;
    struct shape shape = shape_of(cells);
    if (label == SURE)
        return shape.numbers > 0 || shape.words == 0 || shape.has_gap;
    if (shape.numbers == 0)
        return false;
    if (label == PLAIN)
        return shape.has_gap || (layout->totals_evidence & MR_PLAIN_LABELS_ARE_TOTALS);
    return shape.words == 0 &&
           (shape.has_gap || (layout->totals_evidence & MR_LOOSE_LABELS_ARE_TOTALS));
}

bool mr_row_is_bare(mr_slices cells)
{
    size_t first = first_filled(cells);
    return first > 0 && first < cells.count && cells.items[0].size == 0 &&
           mr_cell_is_number(cells.items[first]) && shape_of(cells).words == 0;
}

static bool is_unlabelled_total(const struct mr_layout *layout, mr_slices cells)
{
    return mr_row_is_bare(cells) &&
           ((layout->totals_evidence & MR_BARE_ROW_IS_TOTAL) ||
            ((layout->totals_evidence & MR_ROWS_START_WITH_WORDS) && cells.items[1].size == 0));
}

bool mr_row_is_closing_total(const struct mr_layout *layout, mr_slices cells)
{
    if (layout->width < 2)
        return false;
    struct shape shape = shape_of(cells);
    if (mr_row_label(cells) >= PLAIN && (shape.numbers > 0 || shape.words == 0))
        return true;
    return mr_row_is_total(layout, cells) || is_unlabelled_total(layout, cells) ||
           (mr_row_inner_label(cells) >= PLAIN && shape.numbers > 0 &&
            !(layout->totals_evidence & MR_INNER_LABELS_ARE_DATA));
}
