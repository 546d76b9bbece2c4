/* `mrctl sql`: its options, and where its statements come from. */
#include <errno.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/text/utf8.h"
#include "master/mrctl/sql/session.h"
#include "master/mrctl/sql/sql.h"

enum { READ_BYTES = 65536 };

/* A name that is given again gets one more path. */
static int read_tables(struct mr_command *command, struct mr_node *tables)
{
    struct mr_arena *arena = &command->arena;
    MR_EACH(typed, command->options.tables) {
        struct mr_slice name = {*typed, strcspn(*typed, "=")};
        if (name.size == 0 || name.data[name.size] == '\0' || name.data[name.size + 1] == '\0' ||
            mr_slice_holds(name, '.') || mr_slice_holds(name, '/'))
            return mr_fail(&command->error, MR_ERROR_USAGE,
                           "-t takes NAME=PATH, with no dot or slash in the name; not %s",
                           MR_SHOW(mr_slice_of(*typed)));
        struct mr_node *table = NULL;
        MR_EACH(known, tables->children)
            table = mr_utf8_equal_ignoring_case(mr_slice_of(known->key), name) ? known : table;
        if (table == NULL)
            table =
                mr_node_put(arena, tables,
                            (struct mr_node){MR_NODE_LIST, "--table", mr_arena_copy(arena, name)});
        *MR_PUSH(arena, table->children) = (struct mr_node){
            MR_NODE_TEXT, "--table", .text = mr_expand_home(arena, *typed + name.size + 1)};
    }
    return 0;
}

static int choose_cluster(struct mr_command *command)
{
    struct mr_options *options = &command->options;
    options->local |= options->master == NULL;
    if (options->local && options->detach)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "--detach leaves a job on a cluster; name one with --master");
    if (!options->local && options->workers + options->slots + options->memory > 0)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "--workers, --slots and --memory are for this machine, and the query would "
                       "run on %s; add --local",
                       options->master);
    options->workers = MR_MAX(options->workers, 1);
    return 0;
}

/* Stops past the limit, which the parser then names. */
static int read_input(struct mr_buffer *text, struct mr_error *error)
{
    for (ssize_t size = 1; size > 0 && text->size <= MR_SQL_SIZE_MAX; text->size += (size_t)size)
        if ((size = TEMP_FAILURE_RETRY(
                 read(STDIN_FILENO, mr_buffer_reserve(text, READ_BYTES), READ_BYTES))) < 0)
            return mr_fail_errno(error, "cannot read stdin");
    return 0;
}

static int load_script(struct mr_command *command, struct mr_script *script)
{
    struct mr_error *error = &command->error;
    struct mr_buffer *text = mr_buffer_new(&command->arena);
    const char *file = command->options.file;
    const char *query = command->operands.count > 0 ? command->operands.items[0] : NULL;
    if (query != NULL && file != NULL)
        return mr_fail(error, MR_ERROR_USAGE, "give a query or -f, not both");
    if (query != NULL && mr_ends_with(query, ".sql") && mr_path_exists(query))
        return mr_fail(error, MR_ERROR_USAGE, "%s is a file; run it with -f",
                       MR_SHOW(mr_slice_of(query)));
    if (query != NULL && strcmp(query, "-") != 0) {
        mr_buffer_append_text(text, query);
    } else if (file == NULL || strcmp(file, "-") == 0) {
        if (read_input(text, error) != 0)
            return -1;
    } else if (mr_file_load(file, MR_SQL_SIZE_MAX, text, error) != 0) {
        error->kind = MR_ERROR_USAGE;
        return -1;
    }
    if (mr_sql_parse(&command->arena, mr_buffer_slice(text), script, error) != 0)
        return file != NULL ? mr_fail_within(error, "%s", file) : -1;
    if (script->statements.count == 0)
        return mr_fail(error, MR_ERROR_USAGE,
                       "there is no query; give one in quotes, with -f, or on stdin");
    return 0;
}

/* NULL if there is none. */
static const char *option_for_one_result(const struct mr_command *command)
{
    const struct mr_node *form = mr_node_find(&command->spec_flags, "to");
    if (mr_node_find(&command->spec_flags, "output") != NULL)
        return "-o";
    if (command->options.save != NULL)
        return "--save";
    return form != NULL && strcmp(form->text, "parquet") == 0 ? "--to parquet" : NULL;
}

static int run_several(struct mr_sql_session *session, const struct mr_script *script)
{
    struct mr_command *command = session->command;
    struct mr_signals signals;
    struct mr_error closing;
    const char *option = option_for_one_result(command);
    if (option != NULL)
        return mr_fail(&command->error, MR_ERROR_USAGE, "%s holds the result of one query, not %s",
                       option, script != NULL ? "of several" : "of a prompt's");
    if (mr_signals_open(&signals, &command->error) != 0)
        return -1;
    session->signals = &signals;
    int result = script != NULL ? mr_session_run(session, script) : mr_session_prompt(session);
    session->signals = NULL;
    return mr_signals_close(&signals, result == 0 ? &command->error : &closing) == 0 ? result : -1;
}

int mr_command_sql(struct mr_command *command)
{
    struct mr_sql_session session = {command, {MR_NODE_MAP}};
    struct mr_script script;
    if (read_tables(command, &session.tables) != 0 || choose_cluster(command) != 0)
        return -1;
    command->aligns_result =
        isatty(STDOUT_FILENO) && mr_node_find(&command->spec_flags, "to") == NULL;
    if (command->operands.count == 0 && command->options.file == NULL && isatty(STDIN_FILENO))
        return run_several(&session, NULL);
    if (load_script(command, &script) != 0)
        return -1;
    size_t queries = 0;
    MR_EACH(statement, script.statements)
        queries += mr_statement_gives_rows(statement);
    return queries > 1 ? run_several(&session, &script) : mr_session_run(&session, &script);
}
