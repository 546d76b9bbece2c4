/* Walks one XML part of a workbook's zip. Names come without their namespace's prefix. */
#pragma once

#include "common/storage/storage.h"

/* A part may expand to so many times the workbook's size, and this much more. */
#define MR_XLSX_EXPANSION_MAX 200
#define MR_XLSX_EXPANSION_ALLOWANCE (64 * MR_MIB)
#define MR_XLSX_TEXT_SIZE_MAX MR_MIB

/* Set the first three, which return -1 with `error` filled to end the walk, and zero the rest. */
struct mr_xml_part {
    int (*start)(struct mr_xml_part *part, const char *name, const char **attributes);
    int (*end)(struct mr_xml_part *part, const char *name); /* may be NULL */
    void *owner;

    struct mr_error *error;
    struct mr_buffer *text; /* since the last start of an element */
    bool must_pause;        /* set it to return from mr_xml_part_advance */

    const struct mr_stored_file *file;
    const char *name;
    struct mr_archive *archive;
    struct XML_ParserStruct *parser;
    struct mr_buffer *piece;
    uint64_t size, size_at_event;
    unsigned depth;
    bool is_paused, is_drained, has_failed;
};

/* 1, or 0 if the workbook has no such part. It lives as long as `arena`, and must not be moved. */
int mr_xml_part_open(struct mr_arena *arena, const struct mr_stored_file *file, const char *name,
                     struct mr_xml_part *part, struct mr_error *error);
/* Walks some more. Returns 1, or 0 once the part has ended. */
int mr_xml_part_advance(struct mr_xml_part *part, struct mr_error *error);
/* Opens it and walks until it ends or pauses. Returns as mr_xml_part_open does. */
int mr_xml_part_walk(const struct mr_stored_file *file, const char *name, struct mr_xml_part part,
                     struct mr_error *error);
/* "" if there is none. */
const char *mr_xml_attribute(const char **attributes, const char *name);
/* Appends the part's text, with the characters that a workbook writes as _x000D_. */
void mr_xml_part_take_text(struct mr_xml_part *part, struct mr_buffer *into);

#define mr_workbook_damaged(part, what)                                                            \
    mr_fail((part)->error, MR_ERROR_INPUT, "%s is damaged: %s in %s", (part)->file->path, what,    \
            (part)->name)
