/* What mrctl's commands share. Each returns 0, or -1 with the error whose kind is the exit status.
 */
#pragma once

#include "common/config/flags.h"
#include "common/storage/layout.h"
#include "proto/client.h"
#include "proto/status_json.h"

#define MR_FOLDERS_NEED_OUTPUT "--partition-by makes folders, so it needs -o"

struct mr_options {
    const char *master, *key_file;
    const char *output, *title; /* of a report */
    const char *save;
    enum mr_output_form to; /* where no spec has it */
    mr_texts partition_by;  /* likewise */
    bool json, detach, header, local, overwrite, anonymous;
    uint64_t workers, slots, memory;
    const struct mr_node *variables;
    const char *file; /* of SQL */
    mr_texts tables;  /* NAME=PATH */
    bool all, mine;   /* of the jobs that are listed */
    mr_texts state;
    const char *owner, *pool;
};

struct mr_command {
    struct mr_arena arena;
    struct mr_error error;
    struct mr_options options;
    mr_texts operands;
    struct mr_node spec_flags, format_flags;
    struct mr_streaming *streaming; /* Hadoop's flags */
    const char *folder;             /* the current one */
    const char *download_to;        /* of the job that this mrctl has submitted */
    bool aligns_result;             /* it is printed as a table for people */
    bool has_lost_reader;           /* stdout is a pipe that was closed, as by `head` */

    bool is_local; /* the master is our own child */
    mr_addresses masters;
    struct mr_tls_context *tls;
    struct mr_client *client;
};

/* Connects to the master, also anew. */
int mr_command_connect(struct mr_command *command);
/* One request. The reply lives as long as the command. */
int mr_command_ask(struct mr_command *command, enum mr_message_type type, const void *body,
                   enum mr_message_type reply_type, void **reply);
/* The first operand, as a job's id. */
int mr_command_subject(struct mr_command *command, struct mr_subject *subject);
/* The name under which this user's jobs are listed. */
const char *mr_command_user(struct mr_command *command);
/* Prints and frees it. */
int mr_command_print_json(struct mr_command *command, json_t *json);
/* `text` with paths under the current folder made relative. */
const char *mr_command_shorten(struct mr_command *command, const char *text);
/* Prints the command's error, and returns the exit status for it. */
int mr_command_complain(struct mr_command *command);

int mr_command_run(struct mr_command *command);
int mr_command_submit(struct mr_command *command);
int mr_command_sql(struct mr_command *command);
int mr_command_streaming(struct mr_command *command);
int mr_command_pipe(struct mr_command *command);
int mr_command_wait(struct mr_command *command);
int mr_command_cancel(struct mr_command *command);
int mr_command_priority(struct mr_command *command);
int mr_command_remove(struct mr_command *command);
int mr_command_status(struct mr_command *command);
int mr_command_list(struct mr_command *command);
int mr_command_logs(struct mr_command *command);
int mr_command_workers(struct mr_command *command);
int mr_command_drain(struct mr_command *command);
int mr_command_cat(struct mr_command *command);
int mr_command_report(struct mr_command *command);
int mr_command_web(struct mr_command *command);

/* The steps of the job that the command line names: checked, with every option in its place and
 * every path absolute. */
int mr_steps_build(struct mr_command *command, struct mr_node *steps);
/* Whether one of the steps has this name, in any letter case. */
bool mr_steps_have_name(const struct mr_node *steps, const char *name);
/* For each step, the earlier ones whose results it reads. */
int mr_steps_find_needs(struct mr_command *command, const struct mr_node *steps, mr_needs *needs);
/* Settles which step writes which form, and appends one if the last job cannot write its own. */
int mr_steps_settle_forms(struct mr_command *command, struct mr_node *steps);
/* Fails if stdout is no place for this form. */
int mr_result_check_printing(struct mr_command *command, enum mr_output_form form);
/* Writes to stdout, and notes if nothing reads it any more. */
int mr_result_write(struct mr_command *command, struct mr_slice bytes);
/* Saves the result that a job has left in `output` if --save says so, and else prints it.
 * `may_be_gone` is for a client that only watched another's job, whose submitter took the result.
 */
int mr_result_deliver(struct mr_command *command, const char *output, bool may_be_gone);
