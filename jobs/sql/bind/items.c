/* The select list, with each `*` written out. */
#include <stdlib.h>

#include "jobs/sql/bind/block.h"
#include "jobs/sql/syntax/lexer.h"

enum { TITLE_SIZE_MAX = 200 };

/* Its tokens as they were typed, with one space where any white space or comment stood. */
static const char *spelling_of(struct mr_binder *binder, struct mr_span span)
{
    struct mr_slice text = {binder->script->text.data, span.end};
    struct mr_buffer spelling = {0};
    uint32_t end = span.begin;
    for (struct mr_lexeme at; (at = mr_sql_lex(text, end)).kind != MR_END_LEXEME;
         end = at.span.end) {
        struct mr_slice token = mr_span_text(text, at.span);
        if (spelling.size + token.size > TITLE_SIZE_MAX) {
            mr_buffer_append_text(&spelling, "...");
            break;
        }
        mr_buffer_append_text(&spelling, at.span.begin > end ? " " : "");
        mr_buffer_append(&spelling, token);
    }
    return mr_buffer_finish(&spelling, binder->arena);
}

const char *mr_term_title(struct mr_binder *binder, const struct mr_term *term)
{
    if (term->kind == MR_NAME_TERM)
        return term->path.items[term->path.count - 1];
    if (term->kind == MR_OPERATOR_TERM && strcmp(term->text, ".") == 0)
        return term->arguments.items[1]->text;
    return spelling_of(binder, term->span);
}

static void add_item(struct mr_block *block, struct mr_item item)
{
    if (block->items.count == MR_COLUMNS_MAX)
        mr_bind_fail(block->binder, item.value->span,
                     "a SELECT has more columns than the limit of %d", MR_COLUMNS_MAX);
    if (block->binder->has_failed)
        return;
    item.hash = mr_name_hash(item.name);
    *MR_PUSH(block->binder->arena, block->items) = item;
    block->aliases = block->items.count;
}

/* What a star stands for, before EXCLUDE and the like. */
struct member {
    const char *table;
    struct mr_item item;
    bool is_excluded;
};

typedef MR_LIST(struct member) members;

static members fields_of(struct mr_binder *binder, const struct mr_expression *value,
                         struct mr_span span)
{
    members fields = {0};
    if (value->type.kind != MR_TYPE_STRUCT) {
        mr_bind_fail(binder, span, "only a table or a struct has a *, and this is %s",
                     mr_type_name(binder->arena, value->type));
        return fields;
    }
    for (size_t i = 0; i < value->type.member_count; i++) {
        const char *name = value->type.members[i].name;
        const struct mr_expression *key = mr_text_constant(binder->arena, mr_slice_of(name));
        MR_PUSH(binder->arena, fields)->item = (struct mr_item){
            name, .value = mr_bind_operation(binder, ".", MR_ARGUMENTS(value, key), span)};
    }
    return fields;
}

static members members_of(struct mr_block *block, const struct mr_term *star)
{
    struct mr_binder *binder = block->binder;
    mr_texts qualifier = star->star->qualifier;
    const char *table = qualifier.count == 1 ? qualifier.items[0] : NULL;
    members found = {0};
    MR_EACH(scan, block->from.scans)
        (*scan)->scan.wants_all_fields = true;
    if (qualifier.count > 0 && (table == NULL || !mr_has_table(block->from.columns, table)))
        return fields_of(binder, mr_bind_name(block, qualifier, star->span), star->span);
    MR_EACH(column, block->from.columns)
        if (!column->is_hidden &&
            (table != NULL ? column->table != NULL && mr_same_name(column->table, table)
                           : !column->needs_table))
            *MR_PUSH(binder->arena, found) = (struct member){
                column->table,
                {column->name, .value = mr_bind_mention(binder, column->column, star->span)}};
    if (block->select->from == NULL && found.count == 0)
        mr_bind_fail(binder, star->span, "* needs a FROM");
    return found;
}

/* Applies `change` to the members that `name` or `table.name` means. */
static void change_members(struct mr_binder *binder, members all, mr_texts path,
                           struct mr_span span, struct member change)
{
    const char *name = path.items[path.count - 1];
    bool is_found = false;
    MR_EACH(member, all) {
        if (!mr_same_name(member->item.name, name) || (path.count > 1 && member->table != NULL &&
                                                       !mr_same_name(member->table, path.items[0])))
            continue;
        is_found = true;
        member->is_excluded |= change.is_excluded;
        member->item.value = change.item.value != NULL ? change.item.value : member->item.value;
        member->item.name = change.item.name != NULL ? change.item.name : member->item.name;
        member->item.is_alias = true;
    }
    if (is_found)
        return;
    mr_texts known = {0};
    MR_EACH(member, all)
        *MR_PUSH(binder->arena, known) = member->item.name;
    mr_bind_fail_unknown(binder, "column", (struct mr_name){name, span}, known);
}

static void change_named(struct mr_binder *binder, members all, const struct mr_term *name,
                         struct member change)
{
    if (name->kind != MR_NAME_TERM)
        mr_bind_fail(binder, name->span, "expected the name of a column");
    mr_bind_charge(binder, all.count / 64, name->span);
    if (!binder->has_failed)
        change_members(binder, all, name->path, name->span, change);
}

static void add_star(struct mr_block *block, const struct mr_term *term)
{
    struct mr_binder *binder = block->binder;
    members all = members_of(block, term);
    MR_EACH(name, term->star->excluded)
        change_named(binder, all, *name, (struct member){.is_excluded = true});
    MR_EACH(replaced, term->star->replaced) {
        struct mr_term name = {MR_NAME_TERM, .span = replaced->name.span,
                               .path = {&replaced->name.text, 1}};
        change_named(binder, all, &name,
                     (struct member){.item.value = mr_bind_term(block, replaced->term)});
    }
    MR_EACH(renamed, term->star->renamed)
        change_named(binder, all, renamed->term, (struct member){.item.name = renamed->name.text});
    MR_EACH(member, all)
        if (!member->is_excluded)
            add_item(block, member->item);
}

static bool is_unnest(const struct mr_term *term)
{
    return term->kind == MR_CALL_TERM && mr_same_name(term->text, "unnest") &&
           term->arguments.count == 1;
}

static void add_term(struct mr_block *block, const struct mr_named_term *written)
{
    struct mr_binder *binder = block->binder;
    const struct mr_term *term = written->term;
    struct mr_item item = {written->name.text, written->name.text != NULL, .term = term};
    const struct mr_expression *nested =
        is_unnest(term) ? mr_bind_term(block, term->arguments.items[0]) : NULL;
    if (nested != NULL && nested->type.kind == MR_TYPE_STRUCT) {
        members fields = fields_of(binder, nested, term->span);
        MR_EACH(field, fields)
            add_item(block, field->item);
        return;
    }
    item.value = mr_bind_term(block, term);
    item.name = item.is_alias ? item.name : mr_term_title(binder, term);
    if (!item.is_alias && term->kind == MR_NAME_TERM && item.value->kind == MR_COLUMN)
        MR_EACH(column, block->from.columns)
            if (column->column.id == item.value->column && mr_same_name(column->name, item.name))
                item.name = column->name; /* in the table's own letter case */
    add_item(block, item);
}

void mr_bind_items(struct mr_block *block)
{
    MR_EACH(written, block->select->items) {
        if (written->term->kind == MR_STAR_TERM && written->name.text != NULL)
            mr_bind_fail(block->binder, written->name.span, "* cannot have an alias");
        if (block->binder->has_failed)
            return;
        if (written->term->kind == MR_STAR_TERM)
            add_star(block, written->term);
        else
            add_term(block, written);
    }
    if (block->items.count == 0)
        mr_bind_fail(block->binder, block->select->items.items[0].term->span,
                     "this leaves no column to select");
}

struct mr_item *mr_item_at(struct mr_block *block, const struct mr_term *term, const char *clause)
{
    bool is_negated = term->kind == MR_OPERATOR_TERM && term->arguments.count == 1 &&
                      strcmp(term->text, "-") == 0;
    if ((is_negated ? term->arguments.items[0] : term)->kind != MR_NUMBER_TERM)
        return NULL;
    unsigned long long place = mr_has_only_digits(term->text) ? strtoull(term->text, NULL, 10) : 0;
    if (place >= 1 && place <= block->items.count)
        return &block->items.items[place - 1];
    mr_bind_fail(block->binder, term->span, "%s needs the number of a column, from 1 to %zu",
                 clause, block->items.count);
    return NULL;
}
