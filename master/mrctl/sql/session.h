/* The statements of one `mrctl sql`. Each query is a job of its own, sent with the views that it
 * needs. */
#pragma once

#include "jobs/sql/syntax/parser.h"
#include "master/mrctl/command.h"
#include "master/mrctl/sql/signals.h"

struct mr_sql_session {
    struct mr_command *command;
    struct mr_node tables; /* of -t: for each name, a list of paths */
    mr_views views;
    MR_LIST(struct mr_script) scripts; /* that have made views */
    struct mr_signals *signals;        /* if there are such, each query has a process of its own */
};

/* Runs the statements until one fails. The script must live as long as the command. */
int mr_session_run(struct mr_sql_session *session, const struct mr_script *script);
/* Reads statements from the terminal until it is told to stop. It needs `signals`. */
int mr_session_prompt(struct mr_sql_session *session);
