/* Turns text in a named encoding into UTF-8, with iconv. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/error.h"

/* It lives as long as its arena. */
struct mr_decoder;

/* Whether the bytes CR and LF always end a line, so that a file can be cut after them.
 * NULL stands for UTF-8. */
bool mr_encoding_can_be_cut(const char *encoding);

int mr_decoder_open(struct mr_arena *arena, const char *encoding, struct mr_decoder **decoder,
                    struct mr_error *error);
/* Moves all whole characters from `raw` to `text`. A bad byte becomes FF, which no UTF-8 holds,
 * so the reader finds it at its line. Where decoding cannot go on after it, the next call fails. */
int mr_decoder_run(struct mr_decoder *decoder, struct mr_buffer *raw, bool is_last,
                   struct mr_buffer *text, struct mr_error *error);
/* Fails if a file that starts so is in UTF-16 or UTF-32, in which no search for bytes would find
 * anything. */
int mr_refuse_wide_text(struct mr_slice first_bytes, struct mr_error *error);
