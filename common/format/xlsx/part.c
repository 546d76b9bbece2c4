#include "common/format/xlsx/part.h"

#include <expat.h>
#include <stdlib.h>
#include <strings.h>

#include "common/column/nested.h"
#include "common/storage/archive.h"

#define PIECE_BYTES (64 * MR_KIB)
#define ESCAPE_SIZE strlen("_x000D_")
enum { DEPTH_MAX = 64, CHARACTER_SIZE_MAX = 4 };

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon != NULL ? colon + 1 : name;
}

const char *mr_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2)
        if (strcmp(local_name(*attributes), name) == 0)
            return attributes[1];
    return "";
}

/* Stopping fails only if the parser has stopped already. */
static void act_on(struct mr_xml_part *part, int result)
{
    part->size_at_event = part->size;
    part->has_failed = result != 0;
    if (part->has_failed || part->must_pause)
        (void)XML_StopParser(part->parser, !part->has_failed);
}

static void on_start(void *object, const char *name, const char **attributes)
{
    struct mr_xml_part *part = object;
    part->text->size = 0;
    if (!part->has_failed)
        act_on(part, ++part->depth > DEPTH_MAX ? mr_workbook_damaged(part, "elements nest too deep")
                                               : part->start(part, local_name(name), attributes));
}

static void on_end(void *object, const char *name)
{
    struct mr_xml_part *part = object;
    part->depth--;
    if (!part->has_failed)
        act_on(part, part->end != NULL ? part->end(part, local_name(name)) : 0);
}

static void on_text(void *object, const char *text, int size)
{
    struct mr_xml_part *part = object;
    mr_buffer_append(part->text, (struct mr_slice){text, (size_t)size});
}

/* No workbook has one, and its entities could expand without bound. */
static void on_doctype(void *object, const char *name, const char *system, const char *public,
                       int has_subset)
{
    struct mr_xml_part *part = object;
    act_on(part, mr_workbook_damaged(part, "there is a DOCTYPE"));
}

static void release(void *parser)
{
    XML_ParserFree(parser);
}

int mr_xml_part_open(struct mr_arena *arena, const struct mr_stored_file *file, const char *name,
                     struct mr_xml_part *part, struct mr_error *error)
{
    const char *entry;
    int more = mr_archive_open(arena, file, MR_ZIP, &part->archive, error) == 0 ? 1 : -1;
    while (more > 0 && (more = mr_archive_next(part->archive, &entry, error)) > 0 &&
           strcasecmp(entry, name) != 0)
        continue;
    if (more <= 0)
        return more;
    part->file = file;
    part->name = name;
    part->text = mr_buffer_new(arena);
    part->piece = mr_buffer_new(arena);
    if ((part->parser = XML_ParserCreate(NULL)) == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "no memory for an XML parser");
    mr_arena_defer(arena, release, part->parser);
    XML_SetUserData(part->parser, part);
    XML_SetElementHandler(part->parser, on_start, on_end);
    XML_SetCharacterDataHandler(part->parser, on_text);
    XML_SetStartDoctypeDeclHandler(part->parser, on_doctype);
    return 1;
}

static int read_piece(struct mr_xml_part *part)
{
    part->piece->size = 0;
    int more = mr_archive_read(part->archive, PIECE_BYTES, part->piece, part->error);
    part->is_drained = more == 0;
    part->size += part->piece->size;
    if (part->size > MR_XLSX_EXPANSION_MAX * part->file->size + MR_XLSX_EXPANSION_ALLOWANCE)
        return mr_fail(part->error, MR_ERROR_INPUT,
                       "%s unpacks to more than the limit of %d times its size", part->file->path,
                       MR_XLSX_EXPANSION_MAX);
    if (part->size - part->size_at_event > MR_XLSX_TEXT_SIZE_MAX)
        return mr_workbook_damaged(part, "a text is longer than the limit of 1 MiB");
    return MR_MIN(more, 0);
}

int mr_xml_part_advance(struct mr_xml_part *part, struct mr_error *error)
{
    part->error = error;
    part->must_pause = false;
    if (!part->is_paused && part->is_drained)
        return 0;
    if (!part->is_paused && read_piece(part) != 0)
        return -1;
    enum XML_Status status = part->is_paused ? XML_ResumeParser(part->parser)
                                             : XML_Parse(part->parser, part->piece->data,
                                                         (int)part->piece->size, part->is_drained);
    part->is_paused = status == XML_STATUS_SUSPENDED;
    if (status == XML_STATUS_ERROR && !part->has_failed)
        return mr_workbook_damaged(part, XML_ErrorString(XML_GetErrorCode(part->parser)));
    return part->has_failed ? -1 : 1;
}

int mr_xml_part_walk(const struct mr_stored_file *file, const char *name, struct mr_xml_part part,
                     struct mr_error *error)
{
    struct mr_arena arena = {0};
    int found = mr_xml_part_open(&arena, file, name, &part, error), more = found;
    while (more > 0 && !part.must_pause)
        more = mr_xml_part_advance(&part, error);
    mr_arena_free(&arena);
    return more < 0 ? -1 : found;
}

/* Half of a surrogate pair is no character, so it stays as it is written. */
static bool is_escape(const char *text, uint32_t *character)
{
    if (!mr_starts_with(text, "_x") || strspn(text + 2, "0123456789abcdefABCDEF") != 4 ||
        text[ESCAPE_SIZE - 1] != '_')
        return false;
    *character = (uint32_t)strtoul(text + 2, NULL, 16);
    return *character >> 11 != 0xd800 >> 11;
}

void mr_xml_part_take_text(struct mr_xml_part *part, struct mr_buffer *into)
{
    *mr_buffer_reserve(part->text, 1) = '\0';
    for (const char *at = part->text->data; *at != '\0';) {
        uint32_t character;
        if (is_escape(at, &character)) {
            into->size += mr_put_character(mr_buffer_reserve(into, CHARACTER_SIZE_MAX), character);
            at += ESCAPE_SIZE;
        } else {
            const char *next = strchrnul(at + 1, '_');
            mr_buffer_append(into, mr_slice_between(at, next));
            at = next;
        }
    }
}
