/* Tells a table's data from its other rows: blank ones, repeated headers, totals, and rows of the
 * wrong width. The verdict on a row does not depend on how the file was split.
 *
 * What stands above the data is within the layout's `skip_lines`, and the line buffer leaves out
 * what stands below it. A reader that cuts rows by itself may take one for data if it has the
 * layout's width, no line end in quotes, no suspect cell in the first column or in that of labels,
 * and does not start in the line buffer's closing totals. It gives any other to the splitter, and
 * then to the judge. */
#pragma once

#include "common/format/text/line_buffer.h"
#include "common/format/text/splitter.h"
#include "common/format/text/totals.h"

enum mr_row_verdict {
    MR_ROW_IS_DATA,
    MR_ROW_IS_BLANK, /* pass over it */
    MR_ROW_IS_TOTAL, /* under `drops_totals`, pass over it and count it in MR_TOTALS_DROPPED; else
                        it is a bad record, which the error explains, unless a filter drops it */
    MR_ROW_IS_BAD,   /* a bad record; the error says why */
    MR_ROW_IS_FATAL, /* the rows after it would be misread too; the error says why */
};

enum { MR_SUSPECT_BITS = 12, MR_SUSPECT_START = 1, MR_SUSPECT_END = 2, MR_SUSPECT_SECOND = 4 };

struct mr_row_judge {
    const struct mr_layout *layout;
    /* By a hash of three bytes: whether a header's name or a total's label starts or ends so,
     * or has that ideograph as its second. */
    unsigned char suspects[1 << MR_SUSPECT_BITS];
    unsigned char edges[256]; /* the same, by the first or last byte alone */
    size_t label_column;      /* where a total's label may follow a date or number; or 0 */
    mr_slices header;         /* its cells, which --columns may have renamed */
};

/* The judge borrows the layout, and lives as long as `arena`. */
int mr_row_judge_open(struct mr_arena *arena, const struct mr_layout *layout,
                      struct mr_row_judge *judge, struct mr_error *error);

/* Of one to three padded bytes, in any letter case. */
MR_INLINE size_t mr_suspect_hash(const char *bytes, size_t size)
{
    uint32_t word = (le32toh(mr_load32(bytes)) | 0x202020U) & ((1U << 8 * size) - 1);
    return word * 0x9e3779b1U >> (32 - MR_SUSPECT_BITS);
}

/* Looks the two ends of a cell that is not empty up in a table of bytes. */
MR_INLINE bool mr_has_suspect_edge(const unsigned char edges[256], struct mr_slice cell)
{
    return ((edges[(unsigned char)cell.data[0]] & MR_SUSPECT_START) |
            (edges[(unsigned char)cell.data[cell.size - 1]] & MR_SUSPECT_END)) != 0;
}

/* Three bytes are one ideograph, which many a name shares with a label: 小米, 小计. */
MR_INLINE bool mr_has_suspect_start(const struct mr_row_judge *judge, struct mr_slice cell)
{
    if (!(judge->suspects[mr_suspect_hash(cell.data, MR_MIN(cell.size, 3))] & MR_SUSPECT_START))
        return false;
    return cell.size < 6 || !mr_starts_ideograph(cell.data[0]) ||
           !mr_starts_ideograph(cell.data[3]) ||
           (judge->suspects[mr_suspect_hash(cell.data + 3, 3)] & MR_SUSPECT_SECOND);
}

/* Takes a row's first cell or that in the column of labels, clean and padded. Few cells of data are
 * suspect. */
MR_INLINE bool mr_row_is_suspect(const struct mr_row_judge *judge, struct mr_slice first)
{
    size_t size = MR_MIN(first.size, 3);
    if (size > 0 && !mr_has_suspect_edge(judge->edges, first))
        return false;
    return size == 0 || mr_has_suspect_start(judge, first) ||
           (judge->suspects[mr_suspect_hash(first.data + first.size - size, size)] &
            MR_SUSPECT_END);
}

MR_INLINE bool mr_row_has_suspect_label(const struct mr_row_judge *judge,
                                        const struct mr_splitter *splitter)
{
    return judge->label_column > 0 && judge->label_column < splitter->count &&
           mr_row_is_suspect(judge, splitter->cells[judge->label_column]);
}

/* The check that the preface describes, for a row that the splitter has just read. */
MR_INLINE bool mr_row_is_plainly_data(const struct mr_row_judge *judge,
                                      const struct mr_splitter *splitter,
                                      const struct mr_line_buffer *lines)
{
    return splitter->count == judge->layout->width && splitter->count > 0 &&
           !splitter->spans_lines && !mr_row_is_suspect(judge, splitter->cells[0]) &&
           !mr_row_has_suspect_label(judge, splitter) &&
           !mr_line_buffer_is_in_totals(lines, splitter->row.data);
}

/* Judges the row that the splitter has just read from the line buffer's text. Under `pads_rows`,
 * adds empty cells to a short one, as it always does to one of totals. */
enum mr_row_verdict mr_row_judge(const struct mr_row_judge *judge, struct mr_splitter *splitter,
                                 const struct mr_line_buffer *lines, struct mr_error *error);
