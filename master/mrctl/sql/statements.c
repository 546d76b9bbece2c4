#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text/utf8.h"
#include "master/mrctl/sql/session.h"

/* What a query needs of its session. */
struct needs {
    bool *views, *tables; /* for each of the session's */
    bool is_name_unknown; /* so the job is told of all, to suggest one */
};

static void find_needs(const struct mr_sql_session *session, const struct mr_statement *statement,
                       struct needs *needs)
{
    MR_EACH(name, statement->tables) {
        const struct mr_statement **view = mr_sql_find_view(session->views, *name);
        bool is_known = view != NULL;
        if (view != NULL && !needs->views[view - session->views.items]) {
            needs->views[view - session->views.items] = true;
            find_needs(session, *view, needs);
        }
        for (size_t i = 0; !is_known && i < session->tables.children.count; i++) {
            is_known = mr_utf8_equal_ignoring_case(
                mr_slice_of(session->tables.children.items[i].key), mr_slice_of(*name));
            needs->tables[i] |= is_known;
        }
        needs->is_name_unknown |= !is_known;
    }
}

static bool is_of(const struct mr_script *script, const struct mr_statement *statement)
{
    MR_EACH(own, script->statements)
        if (own == statement)
            return true;
    return false;
}

/* The line ends since `*done` are kept, so that an error names the line that the user sees. */
static void append_statement(struct mr_buffer *into, const struct mr_script *script,
                             const struct mr_statement *statement, uint32_t *done)
{
    for (; *done < statement->span.begin; ++*done)
        if (script->text.data[*done] == '\n')
            mr_buffer_append_byte(into, '\n');
    mr_buffer_append(into, mr_span_text(script->text, statement->span));
    *done = statement->span.end;
}

/* The views of the query's own script stand before it, and those of earlier ones after it. */
static const char *compose(const struct mr_sql_session *session, const struct mr_script *script,
                           const struct mr_statement *query, const struct needs *needs)
{
    struct mr_buffer text = {0}, earlier = {0};
    uint32_t done = 0;
    for (size_t i = 0; i < session->views.count; i++) {
        const struct mr_statement *view = session->views.items[i];
        if (!needs->views[i] && !needs->is_name_unknown)
            continue;
        if (is_of(script, view)) {
            append_statement(&text, script, view, &done);
            mr_buffer_append_text(&text, "; ");
            continue;
        }
        mr_buffer_append_text(&earlier, ";\n");
        MR_EACH(other, session->scripts)
            if (is_of(other, view))
                mr_buffer_append(&earlier, mr_span_text(other->text, view->span));
    }
    append_statement(&text, script, query, &done);
    mr_buffer_append(&text, mr_buffer_slice(&earlier));
    mr_buffer_free(&earlier);
    return mr_buffer_finish(&text, &session->command->arena);
}

/* Only a --var that the query names goes with it, since another statement may use the rest. */
static const struct mr_node *variables_of(struct mr_command *command, const char *text)
{
    struct mr_node *named = MR_NEW(&command->arena, struct mr_node);
    struct mr_script script = {0};
    named->kind = MR_NODE_MAP;
    if (command->options.variables == NULL ||
        mr_sql_parse(&command->arena, mr_slice_of(text), &script, &command->error) != 0)
        return named; /* its error comes again when the step is checked */
    MR_EACH(statement, script.statements)
        MR_EACH(name, statement->variables) {
            const struct mr_node *found = mr_sql_variable(command->options.variables, *name);
            if (found != NULL)
                mr_node_put(&command->arena, named, *found);
        }
    return named;
}

/* This uses up the command: a process has one connection, and one spool. */
static int run_query(struct mr_sql_session *session, const struct mr_script *script,
                     const struct mr_statement *query)
{
    struct mr_command *command = session->command;
    struct mr_arena *arena = &command->arena;
    struct needs needs = {MR_NEW_ARRAY(arena, bool, session->views.count),
                          MR_NEW_ARRAY(arena, bool, session->tables.children.count)};
    find_needs(session, query, &needs);
    const char *text = compose(session, script, query, &needs);
    struct mr_node own = {MR_NODE_MAP}, params = {MR_NODE_MAP, .key = "params"};
    struct mr_node tables = {MR_NODE_MAP, .key = "tables"};
    for (size_t i = 0; i < session->tables.children.count; i++)
        if (needs.tables[i] || needs.is_name_unknown)
            *MR_PUSH(arena, tables.children) = session->tables.children.items[i];
    mr_node_put(arena, &params, (struct mr_node){MR_NODE_TEXT, NULL, "query", text});
    if (tables.children.count > 0)
        mr_node_put(arena, &params, tables);
    mr_node_put(arena, &own, params);
    mr_node_overlay(arena, &command->spec_flags, &own);
    command->options.variables = variables_of(command, text);
    command->operands = (mr_texts){0};
    *MR_PUSH(arena, command->operands) = "sql";
    return command->options.local ? mr_command_run(command) : mr_command_submit(command);
}

/* What a query's process leaves for its parent, in memory that they share. */
struct outcome {
    bool is_known, has_lost_reader;
    int result;
    struct mr_error error;
};

/* In a group of its own, so that it gets each signal once: from its parent. */
static _Noreturn void become_query(struct mr_sql_session *session, const struct mr_script *script,
                                   const struct mr_statement *query, pid_t parent,
                                   struct outcome *outcome)
{
    struct mr_command *command = session->command;
    int result = setpgid(0, 0) == 0 && signal(SIGTTOU, SIG_IGN) != SIG_ERR &&
                         prctl(PR_SET_PDEATHSIG, SIGHUP) == 0 && getppid() == parent
                     ? mr_signals_close(session->signals, &command->error)
                     : mr_fail_errno(&command->error, "cannot start the query's process");
    if (result == 0)
        result = run_query(session, script, query);
    if (result == 0 && fflush(stdout) != 0)
        result = mr_fail_errno(&command->error, "cannot write to stdout");
    *outcome = (struct outcome){true, command->has_lost_reader, result, command->error};
    mr_arena_free(&command->arena);
    _exit(MR_EXIT_DONE);
}

static int tell(pid_t child, int number, struct mr_error *error)
{
    return kill(child, number) == 0 ? 0 : mr_fail_errno(error, "cannot signal the query's process");
}

/* Passes signals on until the child has ended. Returns whether one asked it to. */
static int await(struct mr_signals *signals, pid_t child, struct mr_error *error)
{
    bool is_interrupted = false;
    for (pid_t ended; (ended = waitpid(child, NULL, WNOHANG)) != child;) {
        int number = ended < 0 ? mr_fail_errno(error, "cannot wait for the query's process")
                               : mr_signals_wait(signals, -1, error);
        bool ends = number == SIGINT || number == SIGTERM || number == SIGHUP;
        is_interrupted |= ends;
        if (number < 0 || (ends && tell(child, number, error) != 0))
            return -1;
        if (number == SIGTSTP &&
            (tell(child, SIGSTOP, error) != 0 || mr_signals_suspend(error) != 0 ||
             tell(child, SIGCONT, error) != 0))
            return -1;
    }
    return is_interrupted;
}

static int run_apart(struct mr_sql_session *session, const struct mr_script *script,
                     const struct mr_statement *query)
{
    struct mr_command *command = session->command;
    struct mr_error *error = &command->error;
    struct outcome *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return mr_fail_errno(error, "cannot start the query's process");
    pid_t parent = getpid(), child = fflush(stdout) == 0 ? fork() : -1;
    if (child == 0)
        become_query(session, script, query, parent, shared);
    int is_interrupted = child < 0 ? mr_fail_errno(error, "cannot start the query's process")
                                   : await(session->signals, child, error);
    struct outcome outcome = *shared;
    if (munmap(shared, sizeof *shared) != 0)
        return mr_fail_errno(error, "cannot release the query's memory");
    if (is_interrupted < 0)
        return -1;
    command->has_lost_reader = outcome.has_lost_reader;
    *error = outcome.error;
    if (outcome.is_known && (outcome.result != 0 || outcome.has_lost_reader))
        return -1;
    if (is_interrupted || !outcome.is_known)
        return mr_fail(error, MR_ERROR_SYSTEM, "%s",
                       is_interrupted ? "interrupted" : "the query's process was killed");
    return 0;
}

static int define(struct mr_sql_session *session, const struct mr_script *script,
                  const struct mr_statement *statement)
{
    struct mr_command *command = session->command;
    size_t count = session->scripts.count;
    if (count == 0 || session->scripts.items[count - 1].text.data != script->text.data)
        *MR_PUSH(&command->arena, session->scripts) = *script;
    if (mr_sql_define(&command->arena, &session->views, statement, &command->error) == 0)
        return 0;
    mr_sql_mark(script->text, command->error.span, &command->error);
    return -1;
}

int mr_session_run(struct mr_sql_session *session, const struct mr_script *script)
{
    MR_EACH(statement, script->statements) {
        int result = !mr_statement_gives_rows(statement) ? define(session, script, statement)
                     : session->signals != NULL          ? run_apart(session, script, statement)
                                                         : run_query(session, script, statement);
        if (result != 0)
            return -1;
    }
    return 0;
}
