#include "common/config/yaml.h"

#include <yaml.h>

#include "common/base/file.h"

struct reader {
    struct mr_arena *arena;
    const char *name;
    struct mr_slice text;
    struct mr_error *error;
    yaml_parser_t parser;
    yaml_event_t event;
};

static const char QUOTING_HINT[] = "put quotes round a value that starts with ! * & # @ % or `";

static int refuse(const struct reader *reader, size_t line, const char *cause)
{
    return mr_fail(reader->error, MR_ERROR_USAGE, "%s:%zu: %s", reader->name, line + 1, cause);
}

static int refuse_event(const struct reader *reader, const char *cause)
{
    return refuse(reader, reader->event.start_mark.line, cause);
}

static int refuse_syntax(const struct reader *reader)
{
    const yaml_parser_t *parser = &reader->parser;
    const char *problem = parser->problem != NULL ? parser->problem : "not valid YAML";
    if (parser->error == YAML_READER_ERROR) {
        size_t line = 0; /* libyaml gives these errors an offset only */
        for (size_t at = 0; at < MR_MIN(parser->problem_offset, reader->text.size); at++)
            line += reader->text.data[at] == '\n';
        return refuse(reader, line,
                      mr_arena_format(reader->arena, "%s; save the file as UTF-8", problem));
    }
    const char *context = parser->context != NULL ? parser->context : "";
    bool wants_quotes = strstr(context, "alias") || strstr(context, "anchor") ||
                        strstr(context, "tag") || strstr(context, "next token");
    return refuse(reader, parser->problem_mark.line,
                  mr_arena_format(reader->arena, "%s %s%s%s", problem, context,
                                  wants_quotes ? "; indent with spaces, and " : "",
                                  wants_quotes ? QUOTING_HINT : ""));
}

static bool has_tag_or_anchor(const yaml_event_t *event)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return event->data.scalar.tag != NULL || event->data.scalar.anchor != NULL;
    case YAML_SEQUENCE_START_EVENT:
        return event->data.sequence_start.tag != NULL || event->data.sequence_start.anchor != NULL;
    case YAML_MAPPING_START_EVENT:
        return event->data.mapping_start.tag != NULL || event->data.mapping_start.anchor != NULL;
    default:
        return false;
    }
}

static int advance(struct reader *reader)
{
    yaml_event_delete(&reader->event);
    if (!yaml_parser_parse(&reader->parser, &reader->event))
        return refuse_syntax(reader);
    if (has_tag_or_anchor(&reader->event))
        return refuse_event(
            reader,
            mr_arena_format(reader->arena, "tags and anchors are not supported; %s", QUOTING_HINT));
    return 0;
}

static int read_text(const struct reader *reader, const char **text)
{
    struct mr_slice bytes = {(const char *)reader->event.data.scalar.value,
                             reader->event.data.scalar.length};
    if (memchr(bytes.data, '\0', bytes.size) != NULL)
        return refuse_event(reader, "a value cannot hold a NUL byte");
    *text = mr_arena_copy(reader->arena, bytes);
    return 0;
}

static int read_key(struct reader *reader, const struct mr_node *map, struct mr_node *child)
{
    if (reader->event.type != YAML_SCALAR_EVENT)
        return refuse_event(reader, "a key must be plain text");
    if (map->children.count == MR_YAML_KEYS_MAX)
        return refuse_event(reader, mr_arena_format(reader->arena, "more keys than the limit of %d",
                                                    MR_YAML_KEYS_MAX));
    if (read_text(reader, &child->key) != 0)
        return -1;
    if (mr_node_find(map, child->key) != NULL)
        return refuse_event(reader, mr_arena_format(reader->arena, "the key %s is given twice",
                                                    MR_SHOW(mr_slice_of(child->key))));
    return advance(reader);
}

static const char *current_place(const struct reader *reader)
{
    return mr_arena_format(reader->arena, "%s:%zu", reader->name,
                           reader->event.start_mark.line + 1);
}

static int read_node(struct reader *reader, struct mr_node *node, int depth);

static int read_children(struct reader *reader, struct mr_node *parent, int depth)
{
    if (depth > MR_YAML_DEPTH_MAX)
        return refuse_event(reader,
                            mr_arena_format(reader->arena, "nested deeper than the limit of %d",
                                            MR_YAML_DEPTH_MAX));
    while (advance(reader) == 0) {
        yaml_event_type_t type = reader->event.type;
        if (type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT)
            return 0;
        struct mr_node child = {.place = current_place(reader)};
        if (parent->kind == MR_NODE_MAP && read_key(reader, parent, &child) != 0)
            return -1;
        if (read_node(reader, &child, depth) != 0)
            return -1;
        *MR_PUSH(reader->arena, parent->children) = child;
    }
    return -1;
}

static int read_node(struct reader *reader, struct mr_node *node, int depth)
{
    switch (reader->event.type) {
    case YAML_SCALAR_EVENT:
        node->kind = MR_NODE_TEXT;
        return read_text(reader, &node->text);
    case YAML_SEQUENCE_START_EVENT:
        node->kind = MR_NODE_LIST;
        return read_children(reader, node, depth + 1);
    case YAML_MAPPING_START_EVENT:
        node->kind = MR_NODE_MAP;
        return read_children(reader, node, depth + 1);
    default:
        return refuse_event(
            reader, mr_arena_format(reader->arena, "aliases are not supported; %s", QUOTING_HINT));
    }
}

static int advance_twice(struct reader *reader)
{
    return advance(reader) == 0 ? advance(reader) : -1;
}

static int read_document(struct reader *reader, struct mr_node *root)
{
    *root = (struct mr_node){MR_NODE_MAP, mr_arena_format(reader->arena, "%s:1", reader->name)};
    if (advance_twice(reader) != 0) /* the stream starts, then the document */
        return -1;
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return 0;
    if (advance(reader) != 0)
        return -1;
    if (reader->event.type != YAML_MAPPING_START_EVENT)
        return refuse_event(reader, "expected lines of the form `key: value`");
    if (read_node(reader, root, 0) != 0 || advance_twice(reader) != 0)
        return -1;
    if (reader->event.type != YAML_STREAM_END_EVENT)
        return refuse_event(reader, "a second document starts here; a file holds one");
    return 0;
}

int mr_yaml_parse(struct mr_arena *arena, const char *name, struct mr_slice text,
                  struct mr_node *root, struct mr_error *error)
{
    struct reader reader = {.arena = arena, .name = name, .text = text, .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start the YAML parser");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)text.data, text.size);
    int result = read_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return result;
}

int mr_yaml_load(struct mr_arena *arena, const char *path, struct mr_node *root,
                 struct mr_error *error)
{
    struct mr_buffer *text = mr_buffer_new(arena);
    if (mr_file_load(path, MR_YAML_SIZE_MAX, text, error) != 0) {
        error->kind = MR_ERROR_USAGE;
        return -1;
    }
    return mr_yaml_parse(arena, path, mr_buffer_slice(text), root, error);
}
