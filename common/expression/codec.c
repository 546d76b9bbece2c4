/* An expression is packed as its distinct nodes, arguments first. A node names each argument by its
 * number, and a function by its name and signature, so a journalled plan survives new functions. */
#include "common/expression/expression.h"

#include "common/expression/memo.h"
#include "common/expression/node.h"

struct packer {
    struct mr_arena arena;
    struct mr_buffer nodes;
    struct mr_memo numbers;
    size_t count;
};

static void pack_detail(struct mr_buffer *into, const struct mr_expression *node)
{
    if (node->kind == MR_CONSTANT) {
        mr_pack_scalar(into, node->constant);
    } else if (node->kind == MR_COLUMN) {
        mr_pack_number(into, node->column);
    } else if (node->kind == MR_CALL) {
        mr_pack_bytes(into, mr_function_name(node->function));
        mr_pack_bytes(into, mr_slice_of(node->function->signature));
    } else if (node->kind == MR_CAST || node->kind == MR_TRY_CAST) {
        mr_pack_number(into, node->bounds.digits);
        mr_pack_number(into, node->bounds.places);
        mr_pack_number(into, node->bounds.bits);
        mr_pack_number(into, node->bounds.is_unsigned);
    }
}

/* Packs the node unless that has been done, and returns its number. */
static size_t pack_node(struct packer *packer, const struct mr_expression *node)
{
    const size_t *known = *mr_memo_at(&packer->numbers, (uintptr_t)node);
    if (known != NULL)
        return *known;
    MR_EACH(argument, node->arguments)
        pack_node(packer, *argument);
    struct mr_buffer *into = &packer->nodes;
    mr_pack_number(into, node->kind);
    mr_pack_type(into, node->type);
    mr_pack_number(into, node->span.begin);
    mr_pack_number(into, node->span.end);
    pack_detail(into, node);
    mr_pack_number(into, node->arguments.count);
    MR_EACH(argument, node->arguments)
        mr_pack_number(into, pack_node(packer, *argument));

    size_t *number = MR_NEW(&packer->arena, size_t);
    *mr_memo_at(&packer->numbers, (uintptr_t)node) = number;
    return *number = packer->count++;
}

void mr_pack_expression(struct mr_buffer *into, const struct mr_expression *expression)
{
    struct packer packer = {0};
    pack_node(&packer, expression);
    mr_pack_number(into, packer.count);
    mr_buffer_append(into, mr_buffer_slice(&packer.nodes));
    mr_buffer_free(&packer.nodes);
    mr_memo_free(&packer.numbers);
    mr_arena_free(&packer.arena);
}

static const struct mr_function *unpack_function(struct mr_unpacker *from)
{
    size_t count;
    const struct mr_function *rows = mr_function_named(mr_unpack_bytes(from).data, &count);
    const char *signature = mr_unpack_bytes(from).data;
    for (size_t i = 0; i < count; i++)
        if (rows[i].kernel != NULL && strcmp(rows[i].signature, signature) == 0)
            return &rows[i];
    return NULL;
}

/* False if the bytes are bad. */
static bool unpack_detail(struct mr_unpacker *from, struct mr_expression *node)
{
    if (node->kind == MR_CONSTANT) {
        node->constant = mr_unpack_scalar(from);
    } else if (node->kind == MR_COLUMN) {
        node->column = (mr_column_id)mr_unpack_at_most(from, UINT32_MAX);
    } else if (node->kind == MR_CALL) {
        return (node->function = unpack_function(from)) != NULL;
    } else if (node->kind == MR_CAST || node->kind == MR_TRY_CAST) {
        node->bounds.digits = (uint8_t)mr_unpack_at_most(from, MR_DECIMAL_DIGITS_MAX);
        node->bounds.places = (uint8_t)mr_unpack_at_most(from, node->bounds.digits);
        node->bounds.bits = (uint8_t)mr_unpack_at_most(from, 128);
        node->bounds.is_unsigned = mr_unpack_at_most(from, 1);
    }
    return true;
}

/* NULL if the bytes are bad. */
static const struct mr_expression *unpack_node(struct mr_unpacker *from, mr_expressions earlier)
{
    struct mr_expression node = {(enum mr_expression_kind)mr_unpack_at_most(from, MR_IN)};
    node.type = mr_unpack_type(from);
    node.span.begin = (uint32_t)mr_unpack_at_most(from, UINT32_MAX);
    node.span.end = (uint32_t)mr_unpack_at_most(from, UINT32_MAX);
    if (!unpack_detail(from, &node))
        return NULL;
    for (size_t count = mr_unpack_count(from); count > 0; count--) {
        uint64_t number = mr_unpack_number(from);
        if (number >= earlier.count)
            return NULL;
        *MR_PUSH(from->arena, node.arguments) = earlier.items[number];
    }
    bool lacks_arguments = node.kind > MR_CALL && node.arguments.count == 0;
    return from->is_damaged || lacks_arguments ? NULL : mr_node_copy(from->arena, node);
}

const struct mr_expression *mr_unpack_expression(struct mr_unpacker *from)
{
    mr_expressions nodes = {0};
    const struct mr_expression *last = NULL;
    for (size_t count = mr_unpack_count(from); count > 0; count--) {
        if ((last = unpack_node(from, nodes)) == NULL)
            break;
        *MR_PUSH(from->arena, nodes) = last;
    }
    from->is_damaged |= last == NULL;
    return last != NULL ? last : mr_null_constant(from->arena, MR_TYPE(NULL));
}
