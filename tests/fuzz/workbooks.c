/* The input is a workbook's parts, one to a line: its sheet, its strings, its styles and the book
 * itself. They are zipped here, since no fuzzer would get past a zip's checksums. */
#include <zlib.h>

#include "common/format/xlsx/sheet.h"
#include "common/text/utf8.h"
#include "tests/fuzz/fuzz.h"

#define RELATION(id, type, target)                                                                 \
    "<Relationship Id='" id "' Type='/" type "' Target='" target "'/>"
#define OUTPUT_SIZE_MAX (4 * MR_MIB)

static struct mr_slice content;

static int read_content(const struct mr_stored_file *file, uint64_t offset, char *into, size_t size,
                        struct mr_error *error)
{
    REQUIRE(offset <= content.size && size <= content.size - offset);
    memcpy(into, content.data + offset, size);
    return 0;
}

static void put(struct mr_buffer *into, uint64_t number, size_t size)
{
    for (; size > 0; size--, number >>= 8)
        mr_buffer_append_byte(into, (char)number);
}

/* What an entry's two headers share: from the version that it needs to the size of its extras. */
static void put_facts(struct mr_buffer *into, const char *name, struct mr_slice bytes)
{
    put(into, 10, 10);
    put(into, crc32_z(0, (const Bytef *)bytes.data, bytes.size), 4);
    put(into, bytes.size, 4);
    put(into, bytes.size, 4);
    put(into, strlen(name), 4);
}

static void add_entry(struct mr_buffer *zip, struct mr_buffer *directory, const char *name,
                      struct mr_slice bytes)
{
    mr_buffer_append_text(directory, "PK\1\2");
    put(directory, 10, 2);
    put_facts(directory, name, bytes);
    put(directory, 0, 10);
    put(directory, zip->size, 4);
    mr_buffer_append_text(directory, name);
    mr_buffer_append_text(zip, "PK\3\4");
    put_facts(zip, name, bytes);
    mr_buffer_append_text(zip, name);
    mr_buffer_append(zip, bytes);
}

static struct mr_slice make_workbook(struct mr_arena *arena, struct mr_slice parts)
{
    static const char *const names[] = {"sheet.xml", "strings.xml", "styles.xml", "book.xml"};
    static const char book_relations[] = "<R>" RELATION("1", "worksheet", "sheet.xml")
        RELATION("2", "sharedStrings", "strings.xml") RELATION("3", "styles", "/styles.xml") "</R>";
    struct mr_buffer *zip = mr_buffer_new(arena), *directory = mr_buffer_new(arena);
    add_entry(zip, directory, "_rels/.rels",
              mr_slice_of(RELATION("1", "officeDocument", "book.xml")));
    add_entry(zip, directory, "_rels/book.xml.rels", mr_slice_of(book_relations));
    for (size_t i = 0; i < MR_COUNT(names); i++)
        add_entry(zip, directory, names[i], take_line(&parts));
    size_t start = zip->size;
    mr_buffer_append(zip, mr_buffer_slice(directory));
    mr_buffer_append_text(zip, "PK\5\6");
    put(zip, 0, 4);
    put(zip, MR_COUNT(names) + 2, 2);
    put(zip, MR_COUNT(names) + 2, 2);
    put(zip, directory->size, 4);
    put(zip, start, 6);
    return mr_buffer_slice(zip);
}

void fuzz(struct mr_arena *arena, struct mr_slice input)
{
    static const struct mr_storage memory = {"memory://", .read = read_content};
    if (content.data == NULL)
        mr_storage_register(&memory);
    content = make_workbook(arena, input);
    struct mr_stored_file file = {"memory://book.xlsx", content.size};
    struct mr_buffer *text = mr_buffer_new(arena);
    struct mr_error error = {0};
    struct mr_sheet *sheet;
    int more = mr_sheet_open(arena, &file, "", '.', &sheet, &error) == 0 ? 1 : -1;
    while (more > 0 && text->size < OUTPUT_SIZE_MAX &&
           (more = mr_sheet_read(sheet, text, &error)) > 0)
        REQUIRE(text->data[text->size - 1] == '\n');
    if (is_refused(more, &error))
        return;
    size_t quotes = 0;
    for (size_t i = 0; i < text->size; i++)
        quotes += text->data[i] == '"';
    REQUIRE(quotes % 2 == 0 && mr_utf8_is_valid(mr_buffer_slice(text)));
}
