#include "master/mrctl/command.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "proto/spool.h"

enum { PATIENCE_MS = 30000 };

/* On a terminal it takes the place of a progress bar. */
static void warn_of_doubt(void)
{
    (void)fprintf(stderr, "%swarning: the master cannot reach its database; waiting up to %d s\n",
                  isatty(STDERR_FILENO) ? "\r\033[K" : "", MR_RECONNECT_PATIENCE_MS / 1000);
}

static int set_up(struct mr_command *command)
{
    const char *key_path = mr_secret_path(&command->arena, command->options.key_file);
    struct mr_error *error = &command->error;
    if (mr_addresses_parse(&command->arena, command->options.master, &command->masters, error) !=
            0 ||
        mr_tls_context_open(&command->arena, key_path, &command->tls, error) != 0 ||
        mr_spool_attach(&command->arena, command->masters, key_path,
                        command->is_local ? 0 : MR_RECONNECT_PATIENCE_MS, error) != 0)
        return -1;
    return mr_client_new(&command->arena, &command->client, error);
}

int mr_command_connect(struct mr_command *command)
{
    if (command->client == NULL && set_up(command) != 0)
        return -1;
    command->client->patience = 0;
    command->client->on_doubt = warn_of_doubt;
    if (mr_client_dial_leader(command->client, command->masters, false, command->tls,
                              &command->error) == 0)
        return 0;
    return mr_fail_within(&command->error,
                          command->error.kind == MR_ERROR_REFUSED ? "the master at %s"
                                                                  : "no master answers at %s",
                          command->options.master);
}

int mr_command_ask(struct mr_command *command, enum mr_message_type type, const void *body,
                   enum mr_message_type reply_type, void **reply)
{
    if ((command->client == NULL || command->client->connection == NULL) &&
        mr_command_connect(command) != 0)
        return -1;
    command->client->patience = PATIENCE_MS;
    if (mr_client_call(command->client, &command->arena, (struct mr_message){type, (void *)body},
                       reply_type, reply, &command->error) == 0)
        return 0;
    return command->error.kind == MR_ERROR_NETWORK
               ? mr_fail_within(&command->error, "the master at %s", command->options.master)
               : -1;
}

int mr_command_subject(struct mr_command *command, struct mr_subject *subject)
{
    const char *text = command->operands.items[0];
    char *rest;
    *subject = (struct mr_subject){strtoull(text, &rest, 10)};
    if (!mr_is_digit(text[0]) || *rest != '\0')
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "%s is not a job's id; `mrctl list` shows them", MR_SHOW(mr_slice_of(text)));
    return 0;
}

static bool can_be_owner(const char *name)
{
    struct mr_error ignored;
    return name != NULL && name[0] != '\0' && mr_label_check("an owner", name, &ignored) == 0;
}

/* A container's user may have no name. */
const char *mr_command_user(struct mr_command *command)
{
    if (can_be_owner(getenv("USER")))
        return getenv("USER");
    const struct passwd *account = getpwuid(geteuid());
    return account != NULL && can_be_owner(account->pw_name)
               ? mr_arena_text(&command->arena, account->pw_name)
               : mr_arena_format(&command->arena, "%u", geteuid());
}

int mr_command_print_json(struct mr_command *command, json_t *json)
{
    int result = json_dumpf(json, stdout, JSON_INDENT(2));
    json_decref(json);
    return result == 0 && putchar('\n') != EOF
               ? 0
               : mr_fail_errno(&command->error, "cannot write to stdout");
}

const char *mr_command_shorten(struct mr_command *command, const char *text)
{
    struct mr_buffer shortened = {0};
    size_t size = command->folder != NULL ? strlen(command->folder) : 0;
    for (const char *at = text; *at != '\0'; at++) {
        bool starts_word = at == text || strchr(" (\n", at[-1]) != NULL;
        at += mr_spool_mirror_size(at);
        if (size > 1 && starts_word && mr_starts_with(at, command->folder) && at[size] == '/')
            at += size;
        else
            mr_buffer_append_byte(&shortened, *at);
    }
    return mr_buffer_finish(&shortened, &command->arena);
}

int mr_command_complain(struct mr_command *command)
{
    mr_error_set(&command->error, command->error.kind, "%s",
                 mr_command_shorten(command, command->error.message));
    return mr_error_report(&command->error);
}
