#include "master/mrctl/sql/editor.h"

#include <errno.h>
#include <fcntl.h>
#include <histedit.h>
#include <locale.h>
#include <unistd.h>
#include <wchar.h>

#include "common/base/file.h"
#include "common/base/library.h"
#include "proto/secret.h"

#define LIBRARY "libedit.so.2"
#define FUNCTIONS(each)                                                                            \
    each(el_init) each(el_end) each(el_set) each(el_get) each(el_gets) each(el_resize)             \
        each(el_source) each(history_init) each(history_end) each(history)
#define MEMBER(name) __typeof__(name) *(name);
#define ROW(name) {#name, &libedit.name},

enum { HISTORY_SIZE = 1000 };

static struct {
    FUNCTIONS(MEMBER)
} libedit;

struct mr_editor {
    EditLine *line;
    History *history;
    const char *folder, *history_path, *prompt;
    struct mr_signals *signals;
    struct mr_error *error;
    int outcome; /* of the line that is being read, if it was not read to its end */
    bool has_warned;
    pid_t owner;
};

static struct mr_editor *editor_of(EditLine *line)
{
    struct mr_editor *editor = NULL;
    libedit.el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static const char *prompt_of(EditLine *line)
{
    return editor_of(line)->prompt;
}

static int suspend(struct mr_editor *editor)
{
    libedit.el_set(editor->line, EL_PREP_TERM, 0);
    int result = mr_signals_suspend(editor->error);
    libedit.el_set(editor->line, EL_PREP_TERM, 1);
    libedit.el_set(editor->line, EL_REFRESH);
    return result;
}

/* Ctrl-C throws away what was typed, perhaps just after poll has seen it. So the read must not
 * block, and only that one: the shell shares these flags. */
static ssize_t read_if_there(char *byte)
{
    int flags = fcntl(STDIN_FILENO, F_GETFL);
    if (flags < 0 || fcntl(STDIN_FILENO, F_SETFL, flags | O_NONBLOCK) != 0)
        return -1;
    ssize_t size = read(STDIN_FILENO, byte, 1);
    int number = errno;
    if (fcntl(STDIN_FILENO, F_SETFL, flags) != 0)
        return -1;
    errno = number;
    return size;
}

/* Returns MR_LINE_READ once there is a byte. */
static int read_byte(struct mr_editor *editor, char *byte)
{
    for (;;) {
        int number = mr_signals_wait(editor->signals, STDIN_FILENO, editor->error);
        if (number < 0 || (number == SIGTSTP && suspend(editor) != 0))
            return -1;
        if (number == SIGINT || editor->signals->fatal != 0)
            return number == SIGINT ? MR_LINE_DROPPED : MR_INPUT_ENDED;
        if (number == SIGWINCH)
            libedit.el_resize(editor->line);
        if (number != 0)
            continue;
        ssize_t size = read_if_there(byte);
        if (size >= 0 || errno == EIO) /* which a closed terminal gives */
            return size > 0 ? MR_LINE_READ : MR_INPUT_ENDED;
        if (errno != EAGAIN)
            return mr_fail_errno(editor->error, "cannot read the terminal");
    }
}

/* In place of libedit's own, which would miss a signal that came just before its read. */
static int read_character(EditLine *line, wchar_t *character)
{
    struct mr_editor *editor = editor_of(line);
    mbstate_t state = {0};
    char byte = '\0';
    while (editor->outcome == MR_LINE_READ &&
           (editor->outcome = read_byte(editor, &byte)) == MR_LINE_READ) {
        size_t size = mbrtowc(character, &byte, 1, &state);
        if (size <= 1)
            return 1;
        if (size == (size_t)-1) /* no UTF-8 */
            state = (mbstate_t){0};
    }
    *character = L'\0';
    return -1;
}

static void close_editor(void *object)
{
    struct mr_editor *editor = object;
    if (editor->owner != getpid()) /* a query's process must leave the terminal alone */
        return;
    if (editor->line != NULL)
        libedit.el_end(editor->line);
    if (editor->history != NULL)
        libedit.history_end(editor->history);
}

/* There may be none yet. */
static void load_history(struct mr_editor *editor)
{
    HistEvent event;
    if (!mr_path_exists(editor->history_path) || editor->has_warned)
        return;
    libedit.history(editor->history, &event, H_CLEAR);
    libedit.history(editor->history, &event, H_LOAD, editor->history_path);
}

int mr_editor_open(struct mr_arena *arena, struct mr_signals *signals, struct mr_editor **opened,
                   struct mr_error *error)
{
    const struct mr_library_function functions[] = {FUNCTIONS(ROW)};
    if (mr_library_load(LIBRARY, functions, MR_COUNT(functions), error) != 0)
        return mr_fail_within(error, "the prompt needs libedit installed");
    if (setlocale(LC_CTYPE, "C.UTF-8") == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "the C library has no C.UTF-8 locale");
    struct mr_editor *editor = *opened = MR_NEW(arena, struct mr_editor);
    *editor =
        (struct mr_editor){.signals = signals, .error = error, .prompt = "", .owner = getpid()};
    editor->folder = mr_user_folder(arena, "XDG_STATE_HOME", ".local/state");
    editor->history_path = mr_path_join(arena, editor->folder, "sql_history");
    mr_arena_defer(arena, close_editor, editor);
    if ((editor->line = libedit.el_init("mrctl", stdin, stderr, stderr)) == NULL ||
        (editor->history = libedit.history_init()) == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot set up the terminal");
    HistEvent event;
    if (libedit.history(editor->history, &event, H_SETSIZE, HISTORY_SIZE) < 0 ||
        libedit.history(editor->history, &event, H_SETUNIQUE, 1) < 0 ||
        libedit.el_set(editor->line, EL_CLIENTDATA, editor) != 0 ||
        libedit.el_set(editor->line, EL_EDITOR, "emacs") != 0 ||
        libedit.el_set(editor->line, EL_PROMPT, prompt_of) != 0 ||
        libedit.el_set(editor->line, EL_GETCFN, read_character) != 0 ||
        libedit.el_set(editor->line, EL_HIST, libedit.history, editor->history) != 0 ||
        libedit.el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL) != 0 ||
        libedit.el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL) != 0)
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot set up libedit");
    libedit.el_source(editor->line, NULL); /* ~/.editrc, which few have */
    load_history(editor);
    return 0;
}

int mr_editor_read(struct mr_editor *editor, const char *prompt, struct mr_buffer *into)
{
    int size;
    editor->prompt = prompt;
    editor->outcome = MR_LINE_READ;
    /* libedit draws the prompt first, and would lose a Ctrl-D typed before it is in raw mode. */
    if (isatty(STDERR_FILENO))
        libedit.el_set(editor->line, EL_PREP_TERM, 1);
    const char *line = libedit.el_gets(editor->line, &size);
    if (editor->outcome != MR_LINE_READ || line == NULL)
        return editor->outcome != MR_LINE_READ ? editor->outcome : MR_INPUT_ENDED;
    mr_buffer_append_text(into, line);
    return MR_LINE_READ;
}

void mr_editor_remember(struct mr_editor *editor, const char *text)
{
    HistEvent event;
    struct mr_error error;
    load_history(editor); /* with what other prompts have added */
    libedit.history(editor->history, &event, H_ENTER, text);
    if (editor->has_warned ||
        (mr_folder_create(editor->folder, 0700, &error) == 0 &&
         libedit.history(editor->history, &event, H_SAVE, editor->history_path) >= 0))
        return;
    (void)fprintf(stderr, "warning: cannot save the history in %s\n", editor->history_path);
    editor->has_warned = true;
}
