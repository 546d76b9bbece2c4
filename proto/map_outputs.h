/* A list of maps' outputs in about three bytes each, since every reduce is told of every map.
 *
 * Each output is two numbers of seven bits a byte, low bits first: how much its map has changed
 * since the output before, and how much its serial's lead over its map has. The lowest bit of each
 * is its sign. Maps are handed out in order, so the lead hardly changes. */
#pragma once

#include "proto/task.h"

struct mr_slice mr_map_outputs_pack(struct mr_arena *arena, mr_map_outputs outputs);
/* Those of the share's producers. Any bytes are safe to pass. */
int mr_map_outputs_unpack(struct mr_arena *arena, struct mr_slice packed, struct mr_share share,
                          mr_map_outputs *outputs, struct mr_error *error);
