/* The prompt. An error or Ctrl-C ends a statement, and not the session. */
#include <strings.h>

#include "jobs/sql/syntax/lexer.h"
#include "master/mrctl/sql/editor.h"
#include "master/mrctl/sql/session.h"
#include "master/mrctl/sql/sql.h"

static const char *const quitting[] = {"quit", "exit", ".quit", ".exit", "\\q", NULL};
static const char *const helping[] = {"help", ".help", "\\?", NULL};

static struct mr_slice without_last(struct mr_slice text, const char *bytes)
{
    while (text.size > 0 && strchr(bytes, text.data[text.size - 1]) != NULL)
        text.size--;
    return text;
}

static bool is_one_of(struct mr_slice typed, const char *const *words)
{
    typed = mr_slice_trim(without_last(typed, "; \t\r\n"));
    while (*words != NULL &&
           (strlen(*words) != typed.size || strncasecmp(*words, typed.data, typed.size) != 0))
        words++;
    return *words != NULL;
}

/* Returns an mr_line_outcome, or -1. */
static int read_statements(struct mr_editor *editor, struct mr_buffer *text)
{
    text->size = 0;
    for (;;) {
        int outcome = mr_editor_read(editor, text->size == 0 ? "sql> " : "...> ", text);
        struct mr_slice typed = mr_buffer_slice(text);
        if (outcome != MR_LINE_READ) {
            (void)fputc('\n', stderr);
            return outcome;
        }
        if (is_one_of(typed, quitting))
            return MR_INPUT_ENDED;
        if (is_one_of(typed, helping) || typed.size > MR_SQL_SIZE_MAX ||
            !mr_sql_is_unfinished(typed))
            return MR_LINE_READ;
    }
}

static int run_typed(struct mr_sql_session *session, struct mr_editor *editor,
                     struct mr_slice typed)
{
    struct mr_command *command = session->command;
    struct mr_script script;
    typed = without_last(typed, " \t\r\n");
    if (typed.size == 0)
        return 0;
    if (is_one_of(typed, helping)) {
        mr_print_sql_functions();
        return fflush(stdout) == 0 ? 0 : mr_fail_errno(&command->error, "cannot write to stdout");
    }
    const char *text = mr_arena_copy(&command->arena, typed);
    mr_editor_remember(editor, text);
    if (mr_sql_parse(&command->arena, mr_slice_of(text), &script, &command->error) != 0)
        return -1;
    return mr_session_run(session, &script);
}

int mr_session_prompt(struct mr_sql_session *session)
{
    struct mr_command *command = session->command;
    struct mr_buffer *text = mr_buffer_new(&command->arena);
    struct mr_editor *editor;
    if (mr_editor_open(&command->arena, session->signals, &editor, &command->error) != 0)
        return -1;
    (void)fputs(
        "A statement ends with a semicolon. `help` lists the functions, and Ctrl-D leaves.\n",
        stderr);
    while (session->signals->fatal == 0 && !command->has_lost_reader) {
        int outcome = read_statements(editor, text);
        if (outcome < 0 || outcome == MR_INPUT_ENDED)
            return outcome < 0 ? -1 : 0;
        if (outcome == MR_LINE_READ && run_typed(session, editor, mr_buffer_slice(text)) != 0 &&
            !command->has_lost_reader)
            (void)mr_command_complain(command);
    }
    return 0;
}
