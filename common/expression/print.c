/* Expressions as SQL. */
#include "common/expression/expression.h"

#include <ctype.h>

#include "common/column/print.h"
#include "common/expression/cast.h"
#include "common/expression/node.h"

enum { SIZE_MAX_PRINTED = 2000, MEMBERS_PRINTED = 10 };

struct printer {
    struct mr_buffer *into;
    size_t limit;
    const char *(*name_of)(void *context, mr_column_id column);
    void *context;
    struct mr_arena arena;
};

static void print_node(struct printer *printer, const struct mr_expression *node);

static bool is_full(const struct printer *printer)
{
    return printer->into->size > printer->limit;
}

static void put(struct printer *printer, const char *text)
{
    if (!is_full(printer))
        mr_buffer_append_text(printer->into, text);
}

static void print_constant(struct printer *printer, const struct mr_expression *node)
{
    struct mr_buffer *text = mr_buffer_new(&printer->arena);
    enum mr_type_kind kind = node->type.kind;
    if (node->constant.is_null) {
        put(printer, "NULL");
    } else if (kind <= MR_TYPE_DOUBLE || mr_type_is_nested(node->type)) {
        mr_print_scalar(printer->into, node->type, node->constant);
    } else {
        mr_print_scalar(text, node->type, node->constant);
        put(printer, kind == MR_TYPE_DATE        ? "DATE '"
                     : kind == MR_TYPE_TIMESTAMP ? "TIMESTAMP '"
                     : kind == MR_TYPE_INTERVAL  ? "INTERVAL '"
                                                 : "'");
        for (size_t at = 0; at < text->size; at++)
            put(printer, text->data[at] == '\'' ? "''" : (char[]){text->data[at], '\0'});
        put(printer, "'");
    }
}

static bool is_operator(const struct mr_expression *node)
{
    return node->kind == MR_CALL && node->function->traits & MR_IS_SYNTAX &&
           node->arguments.count <= 2 && strchr(node->function->names, '_') == NULL;
}

/* Lower binds more loosely. Operators are all alike, so that brackets show their order. */
static int binding_of(const struct mr_expression *node)
{
    if (node->kind == MR_AND || node->kind == MR_OR)
        return 0;
    if (node->kind == MR_IN || (is_operator(node) && node->type.kind == MR_TYPE_BOOLEAN))
        return 1;
    return is_operator(node) && strchr("[.", node->function->names[0]) == NULL ? 2 : 3;
}

static void print_operand(struct printer *printer, const struct mr_expression *parent, size_t i)
{
    bool needs_brackets = binding_of(parent->arguments.items[i]) <= MR_MIN(binding_of(parent), 2);
    put(printer, needs_brackets ? "(" : "");
    print_node(printer, parent->arguments.items[i]);
    put(printer, needs_brackets ? ")" : "");
}

static void print_list(struct printer *printer, mr_expressions list, size_t first, size_t most)
{
    put(printer, "(");
    for (size_t i = first; i < list.count && i - first < most; i++) {
        put(printer, i > first ? ", " : "");
        print_node(printer, list.items[i]);
    }
    if (list.count - first > most)
        put(printer, mr_arena_format(&printer->arena, ", and %zu more", list.count - first - most));
    put(printer, ")");
}

static void print_call(struct printer *printer, const struct mr_expression *node)
{
    char *name = mr_arena_copy(&printer->arena, mr_function_name(node->function));
    if (!is_operator(node)) {
        put(printer, name);
        print_list(printer, node->arguments, 0, SIZE_MAX);
        return;
    }
    for (char *at = name; *at != '\0'; at++)
        *at = (char)toupper((unsigned char)*at);
    bool is_prefix = node->arguments.count == 1 && !mr_starts_with(name, "IS ");
    if (is_prefix)
        put(printer, strcmp(name, "NOT") == 0 ? "NOT " : name);
    print_operand(printer, node, 0);
    if (name[0] == '.') {
        put(printer, ".");
        put(printer, node->arguments.items[1]->constant.text.data);
    } else if (name[0] == '[') {
        put(printer, "[");
        print_node(printer, node->arguments.items[1]);
        put(printer, "]");
    } else if (!is_prefix) {
        put(printer,
            mr_arena_format(&printer->arena, node->arguments.count == 2 ? " %s " : " %s", name));
        if (node->arguments.count == 2)
            print_operand(printer, node, 1);
    }
}

static void print_case(struct printer *printer, mr_expressions parts)
{
    put(printer, "CASE");
    for (size_t i = 0; i < parts.count; i++) {
        put(printer, i + 1 == parts.count ? " ELSE " : i % 2 == 0 ? " WHEN " : " THEN ");
        print_node(printer, parts.items[i]);
    }
    put(printer, " END");
}

static void print_cast(struct printer *printer, const struct mr_expression *node)
{
    bool is_shown = !mr_cast_changes_nothing(node);
    put(printer, !is_shown ? "" : node->kind == MR_CAST ? "CAST(" : "TRY_CAST(");
    print_node(printer, node->arguments.items[0]);
    if (is_shown)
        put(printer,
            mr_arena_format(&printer->arena, " AS %s)", mr_cast_name(&printer->arena, node)));
}

static void print_node(struct printer *printer, const struct mr_expression *node)
{
    if (is_full(printer))
        return;
    switch (node->kind) {
    case MR_CONSTANT:
        print_constant(printer, node);
        break;
    case MR_COLUMN:
        put(printer, printer->name_of != NULL
                         ? printer->name_of(printer->context, node->column)
                         : mr_arena_format(&printer->arena, "#%u", node->column));
        break;
    case MR_CALL:
        print_call(printer, node);
        break;
    case MR_CAST:
    case MR_TRY_CAST:
        print_cast(printer, node);
        break;
    case MR_AND:
    case MR_OR:
        for (size_t i = 0; i < node->arguments.count; i++) {
            put(printer, i == 0 ? "" : node->kind == MR_AND ? " AND " : " OR ");
            print_operand(printer, node, i);
        }
        break;
    case MR_CASE:
        print_case(printer, node->arguments);
        break;
    case MR_COALESCE:
        put(printer, "coalesce");
        print_list(printer, node->arguments, 0, SIZE_MAX);
        break;
    case MR_IN:
        print_operand(printer, node, 0);
        put(printer, " IN ");
        print_list(printer, node->arguments, 1, MEMBERS_PRINTED);
        break;
    }
}

void mr_expression_print(struct mr_buffer *into, const struct mr_expression *expression,
                         const char *(*name_of)(void *context, mr_column_id column), void *context)
{
    struct printer printer = {into, into->size + SIZE_MAX_PRINTED, name_of, context};
    print_node(&printer, expression);
    if (is_full(&printer)) {
        into->size = printer.limit;
        while ((into->data[into->size] & 0xc0) == 0x80)
            into->size--;
        mr_buffer_append_text(into, "…");
    }
    mr_arena_free(&printer.arena);
}
