/* A connection to PostgreSQL, which is made again when it has broken. All calls block, but none for
 * ever. No message holds the password. libpq is loaded on first use, since linking it, and Kerberos
 * and LDAP with it, would slow the start of the private master of every `mrctl run`. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

struct mr_database;

/* Values go both ways in PostgreSQL's binary form. They live in the arena of the call. */
struct mr_rows {
    size_t count, width;
    struct mr_slice *cells; /* empty for NULL */
};

/* Checks the URL, but does not connect. It ends with `arena`. */
int mr_database_new(struct mr_arena *arena, const char *url, struct mr_database **database,
                    struct mr_error *error);
/* As postgresql://HOST:PORT/NAME. */
const char *mr_database_name(const struct mr_database *database);
/* Only to tell a server that is away (MR_ERROR_NETWORK) from one that refuses this user. */
int mr_database_connect(struct mr_database *database, struct mr_error *error);
/* The error is of the kind MR_ERROR_NETWORK if the server is away. Any error ends the connection,
 * and with it any transaction. */
int mr_database_query(struct mr_database *database, struct mr_arena *arena, const char *text,
                      mr_slices parameters, struct mr_rows *rows, struct mr_error *error);
/* The same for any number of statements, without parameters or rows. */
int mr_database_execute(struct mr_database *database, const char *script, struct mr_error *error);
/* Any thread may call it. From now on, an answer is waited for only briefly. */
void mr_database_hurry(struct mr_database *database);

static inline struct mr_slice mr_rows_cell(const struct mr_rows *rows, size_t row, size_t column)
{
    return rows->cells[row * rows->width + column];
}

/* Of a bigint. */
uint64_t mr_rows_number(const struct mr_rows *rows, size_t row, size_t column);
struct mr_slice mr_bigint(struct mr_arena *arena, uint64_t number);

enum mr_element_type { MR_ELEMENT_BYTEA = 17, MR_ELEMENT_BIGINT = 20 }; /* PostgreSQL's ids */
struct mr_slice mr_array(struct mr_arena *arena, enum mr_element_type type, mr_slices elements);
