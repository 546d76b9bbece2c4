#include "common/view/json_text.h"

#include <stdlib.h>

#include "common/text/utf8.h"

/* Outside its strings, JSON has no `<`. */
static int append_escaped(const char *bytes, size_t size, void *into)
{
    const char *end = bytes + size;
    for (const char *at; (at = memchr(bytes, '<', (size_t)(end - bytes))) != NULL; bytes = at + 1) {
        mr_buffer_append(into, mr_slice_between(bytes, at));
        mr_buffer_append_text(into, "\\u003c");
    }
    mr_buffer_append(into, mr_slice_between(bytes, end));
    return 0;
}

void mr_json_append(struct mr_buffer *into, json_t *json)
{
    (void)json_dump_callback(json, append_escaped, into,
                             JSON_COMPACT | JSON_ENCODE_ANY); /* fails only if the callback does */
    json_decref(json);
}

json_t *mr_json_cut(struct mr_slice bytes, size_t size_max)
{
    size_t size = MR_MIN(bytes.size, size_max);
    while (size < bytes.size && size > 0 && size + 3 > size_max &&
           (bytes.data[size] & 0xc0) == 0x80)
        size--;
    char *text = mr_allocate(size + sizeof "…", 1);
    for (size_t i = 0; i < size; i++) /* a NUL becomes a byte that is no UTF-8, and so U+FFFD */
        text[i] = (char)(bytes.data[i] != '\0' ? bytes.data[i] : '\xff');
    if (size < bytes.size)
        memcpy(text + size, "…", sizeof "…");
    json_t *json = mr_json_text(text);
    free(text);
    return json;
}

json_t *mr_json_cell(struct mr_slice cell)
{
    return mr_json_cut(cell, MR_CELL_SIZE_MAX);
}
