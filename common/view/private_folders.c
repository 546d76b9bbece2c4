#include "common/view/private_folders.h"

#include <ctype.h>

#include "common/base/file.h"

void mr_private_folders_add(struct mr_arena *arena, mr_texts *folders, const char *path)
{
    if (mr_starts_with(path, "spool://") || mr_starts_with(path, "local://"))
        path = strchrnul(path + strlen("spool://"), '/');
    struct mr_slice folder = mr_slice_between(path, mr_path_name(path));
    if (path[0] != '/' || folder.size == 1)
        return;
    if (folders->count == 0 ||
        !mr_slice_equal(folder, mr_slice_of(folders->items[folders->count - 1])))
        *MR_PUSH(arena, *folders) = mr_arena_copy(arena, folder);
}

/* Where the last slash is that `text` shares with the folder, or 0 if they share too little. */
static size_t shared_size(const char *folder, struct mr_slice text)
{
    size_t slashes = 0, last_slash = 0;
    for (size_t at = 0; *folder != '\0' && at < text.size && text.data[at] == *folder;
         at++, folder++) {
        if (*folder == '/') {
            slashes++;
            last_slash = at;
        }
        /* SQL doubles a quote within a string. */
        at +=
            *folder == '\'' && folder[1] != '\'' && at + 1 < text.size && text.data[at + 1] == '\'';
    }
    return *folder == '\0' || slashes > 2 ? last_slash : 0;
}

struct mr_slice mr_private_folders_omit(mr_texts folders, struct mr_slice text,
                                        struct mr_buffer *room)
{
    if (folders.count == 0 || !mr_slice_holds(text, '/'))
        return text;
    room->size = 0;
    for (size_t at = 0; at < text.size; at++) {
        size_t size = 0;
        if (text.data[at] == '/' && (at == 0 || !isalnum((unsigned char)text.data[at - 1])))
            MR_EACH(folder, folders) {
                size_t shared = shared_size(*folder, mr_slice_from(text, at));
                size = MR_MAX(size, shared);
            }
        mr_buffer_append_text(room, size > 0 ? "…" : "");
        at += size;
        mr_buffer_append_byte(room, text.data[at]);
    }
    return mr_buffer_slice(room);
}

void mr_private_folders_omit_within(mr_texts folders, json_t *json)
{
    if (json_is_string(json)) {
        struct mr_buffer room = {0};
        struct mr_slice text = {json_string_value(json), json_string_length(json)};
        struct mr_slice shown = mr_private_folders_omit(folders, text, &room);
        if (shown.data != text.data)
            json_string_setn(json, shown.data, shown.size);
        mr_buffer_free(&room);
    }
    for (size_t i = 0; i < json_array_size(json); i++)
        mr_private_folders_omit_within(folders, json_array_get(json, i));
    for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at))
        mr_private_folders_omit_within(folders, json_object_iter_value(at));
}
