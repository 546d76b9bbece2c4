#include "master/journal/database.h"

#include <endian.h>
#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>
#include <stdatomic.h>

#include "common/base/library.h"
#include "common/base/log.h"

#define LIBRARY "libpq.so.5"
#define FUNCTION(name) "PQ" #name, (void *)&pq.name

enum { PATIENCE_MS = 30000, HURRIED_PATIENCE_MS = 3000, POLL_MS = 100, BINARY = 1 };

static struct {
    __typeof__(PQconninfoParse) *conninfoParse;
    __typeof__(PQconninfoFree) *conninfoFree;
    __typeof__(PQconnectdbParams) *connectdbParams;
    __typeof__(PQpingParams) *pingParams;
    __typeof__(PQfinish) *finish;
    __typeof__(PQstatus) *status;
    __typeof__(PQerrorMessage) *errorMessage;
    __typeof__(PQsetNoticeProcessor) *setNoticeProcessor;
    __typeof__(PQsetnonblocking) *setnonblocking;
    __typeof__(PQsocket) *socket;
    __typeof__(PQsendQuery) *sendQuery;
    __typeof__(PQsendQueryParams) *sendQueryParams;
    __typeof__(PQflush) *flush;
    __typeof__(PQconsumeInput) *consumeInput;
    __typeof__(PQisBusy) *isBusy;
    __typeof__(PQgetResult) *getResult;
    __typeof__(PQresultStatus) *resultStatus;
    __typeof__(PQresultErrorField) *resultErrorField;
    __typeof__(PQntuples) *ntuples;
    __typeof__(PQnfields) *nfields;
    __typeof__(PQgetvalue) *getvalue;
    __typeof__(PQgetlength) *getlength;
    __typeof__(PQclear) *clear;
} pq;

static const struct mr_library_function functions[] = {
    {FUNCTION(conninfoParse)},   {FUNCTION(conninfoFree)},
    {FUNCTION(connectdbParams)}, {FUNCTION(pingParams)},
    {FUNCTION(finish)},          {FUNCTION(status)},
    {FUNCTION(errorMessage)},    {FUNCTION(setNoticeProcessor)},
    {FUNCTION(setnonblocking)},  {FUNCTION(socket)},
    {FUNCTION(sendQuery)},       {FUNCTION(sendQueryParams)},
    {FUNCTION(flush)},           {FUNCTION(consumeInput)},
    {FUNCTION(isBusy)},          {FUNCTION(getResult)},
    {FUNCTION(resultStatus)},    {FUNCTION(resultErrorField)},
    {FUNCTION(ntuples)},         {FUNCTION(nfields)},
    {FUNCTION(getvalue)},        {FUNCTION(getlength)},
    {FUNCTION(clear)},
};

/* The URL comes last, so that it can overrule each. A server that is cut off is missed in 4 s. */
static const char *const defaults[][2] = {
    {"fallback_application_name", "mr-master"},
    {"target_session_attrs", "read-write"},
    {"connect_timeout", "3"},
    {"tcp_user_timeout", "4000"},
    {"keepalives_idle", "2"},
    {"keepalives_interval", "1"},
};

/* Whatever the server's own settings, a commit must be on its disk. And it must not keep the locks
 * of a master that has stopped in mid-sentence. */
static const char session_set_up[] =
    "SELECT set_config('synchronous_commit', 'on', false)"
    "    WHERE current_setting('synchronous_commit') = 'off';"
    "SET default_transaction_isolation = 'read committed';"
    "SET idle_in_transaction_session_timeout = '5min'; SET tcp_user_timeout = '4s';"
    "SET tcp_keepalives_idle = '2s'; SET tcp_keepalives_interval = '1s'";

struct mr_database {
    const char *name;
    const char *keywords[MR_COUNT(defaults) + 2], *values[MR_COUNT(defaults) + 2];
    PGconn *connection;
    atomic_bool is_hurried;
};

static void hang_up(void *object)
{
    struct mr_database *database = object;
    if (database->connection != NULL)
        pq.finish(database->connection);
    database->connection = NULL;
}

/* libpq's further lines are hints, or quote the statement. */
static int fail_with(struct mr_database *database, enum mr_error_kind kind, const char *cause,
                     struct mr_error *error)
{
    mr_error_set(error, kind, "the journal %s: %.*s", database->name, (int)strcspn(cause, "\n"),
                 cause);
    hang_up(database);
    return -1;
}

static int fail_connection(struct mr_database *database, struct mr_error *error)
{
    return fail_with(database, MR_ERROR_NETWORK, pq.errorMessage(database->connection), error);
}

/* Sends all that is queued, and waits until the next result can be taken without blocking. */
static int await_result(struct mr_database *database, struct mr_error *error)
{
    for (int silence = 0, unsent; (unsent = pq.flush(database->connection)) >= 0;) {
        if (unsent == 0 && !pq.isBusy(database->connection))
            return 0;
        if (silence >= (database->is_hurried ? HURRIED_PATIENCE_MS : PATIENCE_MS))
            return fail_with(database, MR_ERROR_NETWORK, "the database does not answer", error);
        struct pollfd wanted = {pq.socket(database->connection),
                                unsent > 0 ? POLLIN | POLLOUT : POLLIN};
        int ready = poll(&wanted, 1, POLL_MS);
        if (ready < 0 && errno != EINTR)
            return fail_with(database, MR_ERROR_NETWORK, strerror(errno), error);
        silence = ready > 0 ? 0 : silence + POLL_MS;
        if (ready > 0 && !pq.consumeInput(database->connection))
            break;
    }
    return fail_connection(database, error);
}

/* The classes of errors that say nothing about the statement: connection, resources, operator. */
static bool passes(const char *state)
{
    return state == NULL || mr_starts_with(state, "08") || mr_starts_with(state, "53") ||
           mr_starts_with(state, "57");
}

static int check_result(struct mr_database *database, const PGresult *result,
                        struct mr_error *error)
{
    ExecStatusType status = pq.resultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK)
        return 0;
    const char *cause = pq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (cause == NULL)
        return fail_connection(database, error);
    bool is_passing = passes(pq.resultErrorField(result, PG_DIAG_SQLSTATE));
    return fail_with(database, is_passing ? MR_ERROR_NETWORK : MR_ERROR_SYSTEM, cause, error);
}

static struct mr_rows copy_rows(struct mr_arena *arena, const PGresult *result)
{
    int count = pq.ntuples(result), width = pq.nfields(result);
    struct mr_rows rows = {(size_t)count, (size_t)width};
    struct mr_slice *cell = rows.cells =
        MR_NEW_ARRAY(arena, struct mr_slice, rows.count * rows.width);
    for (int row = 0; row < count; row++) {
        for (int column = 0; column < width; column++, cell++) {
            *cell = (struct mr_slice){pq.getvalue(result, row, column),
                                      (size_t)pq.getlength(result, row, column)};
            cell->data = mr_arena_copy(arena, *cell);
        }
    }
    return rows;
}

/* To their very end, since a statement's commit can fail after its rows. `rows` may be NULL. */
static int take_results(struct mr_database *database, struct mr_arena *arena, struct mr_rows *rows,
                        struct mr_error *error)
{
    while (await_result(database, error) == 0) {
        PGresult *result = pq.getResult(database->connection);
        if (result == NULL)
            return 0;
        int outcome = check_result(database, result, error);
        if (outcome == 0 && rows != NULL)
            *rows = copy_rows(arena, result);
        pq.clear(result);
        if (outcome != 0)
            break;
    }
    return -1;
}

static int run_script(struct mr_database *database, const char *script, struct mr_error *error)
{
    if (!pq.sendQuery(database->connection, script))
        return fail_connection(database, error);
    return take_results(database, NULL, NULL, error);
}

static void ignore_notice(void *unused, const char *text)
{
}

static int try_to_connect(struct mr_database *database, struct mr_error *error)
{
    database->connection = pq.connectdbParams(database->keywords, database->values, true);
    if (pq.status(database->connection) != CONNECTION_OK ||
        pq.setnonblocking(database->connection, true) != 0)
        return fail_connection(database, error);
    pq.setNoticeProcessor(database->connection, ignore_notice, NULL);
    return run_script(database, session_set_up, error);
}

static int connect_if_needed(struct mr_database *database, struct mr_error *error)
{
    return database->connection != NULL ? 0 : try_to_connect(database, error);
}

/* libpq does not say why it could not connect. But if the server takes connections both before and
 * after ours has failed, it is ours that it does not want. */
int mr_database_connect(struct mr_database *database, struct mr_error *error)
{
    for (int refusals = 0; refusals < 2; refusals++) {
        if (connect_if_needed(database, error) == 0)
            return 0;
        PGPing ping = pq.pingParams(database->keywords, database->values, true);
        if (ping == PQPING_REJECT || ping == PQPING_NO_RESPONSE)
            return -1;
    }
    error->kind = MR_ERROR_SYSTEM;
    return -1;
}

int mr_database_execute(struct mr_database *database, const char *script, struct mr_error *error)
{
    return connect_if_needed(database, error) != 0 ? -1 : run_script(database, script, error);
}

int mr_database_query(struct mr_database *database, struct mr_arena *arena, const char *text,
                      mr_slices parameters, struct mr_rows *rows, struct mr_error *error)
{
    const char **values = MR_NEW_ARRAY(arena, const char *, parameters.count);
    int *sizes = MR_NEW_ARRAY(arena, int, parameters.count);
    int *formats = MR_NEW_ARRAY(arena, int, parameters.count);
    *rows = (struct mr_rows){0};
    for (size_t i = 0; i < parameters.count; i++) {
        values[i] = parameters.items[i].data;
        sizes[i] = (int)parameters.items[i].size;
        formats[i] = BINARY;
    }
    if (connect_if_needed(database, error) != 0)
        return -1;
    if (!pq.sendQueryParams(database->connection, text, (int)parameters.count, NULL, values, sizes,
                            formats, BINARY))
        return fail_connection(database, error);
    return take_results(database, arena, rows, error);
}

void mr_database_hurry(struct mr_database *database)
{
    database->is_hurried = true;
}

/* Else libpq would take a part of the password for a host or a name, and show it in its errors. */
static bool has_clear_password(const char *url)
{
    const char *rest = strstr(url, "://") + strlen("://"), *at = strrchr(rest, '@');
    return at == NULL || (strcspn(rest, "@/?") == (size_t)(at - rest));
}

static const char *option(const PQconninfoOption *options, const char *keyword)
{
    for (; options->keyword != NULL; options++)
        if (strcmp(options->keyword, keyword) == 0 && options->val != NULL)
            return options->val;
    return "";
}

static int read_url(struct mr_arena *arena, const char *url, const char **name,
                    struct mr_error *error)
{
    if (!mr_starts_with(url, "postgresql://") && !mr_starts_with(url, "postgres://"))
        return mr_fail(error, MR_ERROR_USAGE,
                       "--journal must be a URL such as postgresql://USER@HOST/DATABASE");
    if (mr_library_load(LIBRARY, functions, MR_COUNT(functions), error) != 0)
        return mr_fail_within(error, "--journal needs libpq installed");
    /* Its own complaint would quote the URL. */
    PQconninfoOption *options = has_clear_password(url) ? pq.conninfoParse(url, NULL) : NULL;
    const char *port = options != NULL ? option(options, "port") : "";
    bool is_valid = options != NULL && port[strspn(port, "0123456789,")] == '\0';
    if (is_valid)
        *name = mr_arena_format(arena, "postgresql://%s%s%s/%s", option(options, "host"),
                                port[0] != '\0' ? ":" : "", port, option(options, "dbname"));
    pq.conninfoFree(options);
    if (!is_valid)
        return mr_fail(error, MR_ERROR_USAGE,
                       "the URL of --journal is malformed or has an unknown parameter; in a name "
                       "or password, write @ / ? & %% as %%40 %%2F %%3F %%26 %%25");
    return 0;
}

int mr_database_new(struct mr_arena *arena, const char *url, struct mr_database **database,
                    struct mr_error *error)
{
    struct mr_database *made = *database = MR_NEW(arena, struct mr_database);
    for (size_t i = 0; i < MR_COUNT(defaults); i++) {
        made->keywords[i] = defaults[i][0];
        made->values[i] = defaults[i][1];
    }
    made->keywords[MR_COUNT(defaults)] = "dbname";
    made->values[MR_COUNT(defaults)] = url;
    mr_arena_defer(arena, hang_up, made);
    return read_url(arena, url, &made->name, error);
}

const char *mr_database_name(const struct mr_database *database)
{
    return database->name;
}

uint64_t mr_rows_number(const struct mr_rows *rows, size_t row, size_t column)
{
    struct mr_slice cell = mr_rows_cell(rows, row, column);
    return cell.size == sizeof(uint64_t) ? be64toh(mr_load64(cell.data)) : 0;
}

struct mr_slice mr_bigint(struct mr_arena *arena, uint64_t number)
{
    uint64_t big_endian = htobe64(number);
    struct mr_slice bytes = {(const char *)&big_endian, sizeof big_endian};
    return (struct mr_slice){mr_arena_copy(arena, bytes), bytes.size};
}

static void append_integer(struct mr_buffer *buffer, size_t number)
{
    uint32_t big_endian = htobe32((uint32_t)number);
    mr_buffer_append(buffer, (struct mr_slice){(const char *)&big_endian, sizeof big_endian});
}

struct mr_slice mr_array(struct mr_arena *arena, enum mr_element_type type, mr_slices elements)
{
    /* One dimension, no NULLs, the type, the count, and the first index. */
    const size_t header[] = {1, 0, type, elements.count, 1};
    struct mr_buffer *array = mr_buffer_new(arena);
    for (size_t i = 0; i < MR_COUNT(header); i++)
        append_integer(array, header[i]);
    MR_EACH(element, elements) {
        append_integer(array, element->size);
        mr_buffer_append(array, *element);
    }
    return mr_buffer_slice(array);
}
