/* The views of a script, which both a client and a job keep track of. */
#include "common/text/utf8.h"
#include "jobs/sql/syntax/parser.h"
#include "jobs/sql/syntax/tree.h"

const struct mr_statement **mr_sql_find_view(mr_views views, const char *name)
{
    MR_EACH(made, views)
        if (mr_utf8_equal_ignoring_case(mr_slice_of((*made)->view->name.text), mr_slice_of(name)))
            return made;
    return NULL;
}

int mr_sql_define(struct mr_arena *arena, mr_views *views, const struct mr_statement *statement,
                  struct mr_error *error)
{
    struct mr_name name = statement->view->name;
    const struct mr_statement **known = mr_sql_find_view(*views, name.text);
    bool creates = statement->kind == MR_CREATE_VIEW_STATEMENT;
    if (creates == (known != NULL) && !statement->may_replace) {
        if (statement->is_tentative)
            return 0;
        return mr_fail_at(error, name.span, MR_ERROR_USAGE,
                          creates ? "the view %s exists; CREATE OR REPLACE VIEW changes it"
                                  : "there is no view %s",
                          MR_SHOW(mr_slice_of(name.text)));
    }
    if (known != NULL) {
        views->count--;
        memmove((void *)known, (const void *)(known + 1),
                (size_t)(views->items + views->count - known) * sizeof *known);
    }
    if (views->count == MR_SQL_NAMED_MAX)
        return mr_fail_at(error, name.span, MR_ERROR_USAGE,
                          "there are more views than the limit of %d", MR_SQL_NAMED_MAX);
    if (creates)
        *MR_PUSH(arena, *views) = statement;
    return 0;
}
