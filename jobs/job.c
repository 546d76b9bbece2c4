#include "jobs/job.h"

#include "common/format/text/quoting.h"
#include "common/table/syntax.h"

size_t mr_want(struct mr_setup *setup, const char *value, enum mr_value_type type)
{
    struct mr_request *request = &setup->inputs[0].query;
    request->is_table = true;
    *MR_PUSH(setup->arena, request->wanted) = (struct mr_wanted){value, type};
    return request->wanted.count - 1;
}

int mr_want_only(struct mr_setup *setup, mr_texts where)
{
    struct mr_request *request = &setup->inputs[0].query;
    request->is_table = true;
    MR_EACH(text, where)
        if (mr_condition_parse(setup->arena, *text, MR_PUSH(setup->arena, request->where),
                               setup->error) != 0)
            return -1;
    return 0;
}

static void declare(struct mr_setup *setup, const char *name, char mark, const char *type)
{
    struct mr_layout *output = &setup->output;
    *MR_PUSH(setup->arena, output->names) = name;
    char *marks =
        mr_list_grow(setup->arena, (char *)output->marks, output->width, 2); /* and a terminator */
    marks[output->width++] = mark;
    output->marks = marks;
    if (type[0] == '\0' && output->types.count == 0)
        return;
    while (output->types.count < output->width)
        *MR_PUSH(setup->arena, output->types) = MR_TYPE_UNRECORDED;
    output->types.items[output->width - 1] = type;
}

void mr_declare_column(struct mr_setup *setup, const char *name)
{
    declare(setup, name, '.', MR_TYPE_UNRECORDED);
}

void mr_declare_typed_column(struct mr_setup *setup, const char *name, const char *type)
{
    declare(setup, name, '.', type);
}

void mr_declare_value(struct mr_setup *setup, size_t input, size_t place)
{
    const struct mr_bound_request *model = &setup->inputs[input].model;
    const struct mr_bound_value *value = &model->values.items[place];
    declare(setup, value->name, value->mark, value->recorded_type);
    if (setup->output.date_order == MR_DATE_ORDER_UNSET)
        setup->output.date_order = model->layout->date_order;
}

void mr_append_cell(struct mr_buffer *into, const struct mr_layout *layout, struct mr_slice text)
{
    if (layout->quotes)
        mr_append_quoted(into, text, layout->separator[0]);
    else
        mr_append_padded(into, text);
}
