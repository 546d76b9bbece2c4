/* Columns that are text for their leading zeros. Each use that needs a number casts one for itself.
 * If no use needs the text, the scan reads numbers instead: it also takes `1,299.50`, and tells the
 * line of a bad cell. */
#include "jobs/sql/bind/block.h"

static bool is_code(struct mr_binder *binder, const struct mr_expression *value)
{
    const struct mr_column_facts *facts = mr_facts_of(binder, value);
    return value->type.kind == MR_TYPE_TEXT && facts->has_codes && facts->origin == MR_FROM_FILE &&
           (facts->usual_kind == MR_TYPE_NUMBER || facts->usual_kind == MR_TYPE_DOUBLE);
}

const struct mr_expression *mr_bind_mention(struct mr_binder *binder, struct mr_typed_column column,
                                            struct mr_span span)
{
    const struct mr_expression *mention = mr_column_expression(binder->arena, column, span);
    if (is_code(binder, mention))
        *MR_PUSH(binder->arena, binder->codes_as_text) = mention;
    return mention;
}

static bool has_column_of(struct mr_binder *binder, mr_expressions mentions,
                          const struct mr_expression *mention)
{
    MR_EACH(other, mentions)
        if (mr_facts_of(binder, *other) == mr_facts_of(binder, mention))
            return true;
    return false;
}

static void note_cast(struct mr_binder *binder, const struct mr_expression *operand)
{
    mr_expressions *texts = &binder->codes_as_text;
    for (size_t i = texts->count; i-- > 0;)
        if (texts->items[i] == operand) {
            texts->items[i] = texts->items[--texts->count];
            if (!has_column_of(binder, binder->codes_as_numbers, operand))
                *MR_PUSH(binder->arena, binder->codes_as_numbers) = operand;
            return;
        }
}

struct code_search {
    struct mr_binder *binder;
    enum mr_type_kind kind; /* MR_TYPE_NULL until one is found */
};

static bool seek_code(void *context, const struct mr_expression *node)
{
    struct code_search *search = context;
    if (is_code(search->binder, node))
        search->kind = mr_facts_of(search->binder, node)->usual_kind;
    return node->type.kind == MR_TYPE_TEXT;
}

bool mr_read_code_as_number(struct mr_binder *binder, mr_expressions *operands)
{
    const struct mr_expression *misfit = binder->builder.misfit, *number = NULL;
    size_t place = 0;
    for (size_t i = 0; misfit != NULL && !binder->has_failed && i < operands->count; i++) {
        const struct mr_expression *operand = operands->items[i];
        struct code_search search = {binder, MR_TYPE_NULL};
        mr_expression_walk(operand, seek_code, &search);
        if (search.kind != MR_TYPE_NULL && (number == NULL || operand == misfit)) {
            number = mr_build_cast(&binder->builder, MR_CAST, operand,
                                   (struct mr_cast_target){{search.kind}}, operand->span);
            place = i;
        }
    }
    if (number == NULL)
        return false;
    note_cast(binder, operands->items[place]);
    mr_expressions read = {0};
    for (size_t i = 0; i < operands->count; i++)
        *MR_PUSH(binder->arena, read) = i == place ? number : operands->items[i];
    *operands = read;
    return true;
}

void mr_note_unneeded_zeros(struct mr_binder *binder)
{
    MR_EACH(mention, binder->codes_as_numbers)
        if (!has_column_of(binder, binder->codes_as_text, *mention))
            mr_bind_note_misfit(binder, *mention);
}
