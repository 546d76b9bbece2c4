#include "master/unpacker.h"

#include <stdlib.h>

#define LARGE_FRAME_SIZE MR_MIB

struct unpacking {
    struct mr_arena arena;
    struct mr_message message;
    int result;
    struct mr_error error;
};

struct mr_unpacker {
    uv_work_t work;
    struct mr_unpacker **place; /* NULL once it is abandoned */
    mr_unpacked *done;
    void *owner;
    struct mr_buffer frame;
    struct unpacking unpacking;
    struct mr_arena arena;
    mr_slices later_frames;
};

static void unpack(struct unpacking *unpacking, struct mr_slice frame)
{
    unpacking->result =
        mr_message_unpack(&unpacking->arena, frame, &unpacking->message, &unpacking->error);
}

static void deliver(struct unpacking *unpacking, mr_unpacked *done, void *owner)
{
    done(owner, &unpacking->arena, unpacking->result == 0 ? &unpacking->message : NULL,
         &unpacking->error);
    mr_arena_free(&unpacking->arena);
}

static void unpack_large_frame(uv_work_t *work)
{
    struct mr_unpacker *unpacker = work->data;
    unpack(&unpacker->unpacking, mr_buffer_slice(&unpacker->frame));
    mr_buffer_free(&unpacker->frame);
}

static void on_unpacked(uv_work_t *work, int status)
{
    struct mr_unpacker *unpacker = work->data;
    if (unpacker->place != NULL) {
        *unpacker->place = NULL;
        deliver(&unpacker->unpacking, unpacker->done, unpacker->owner);
        MR_EACH(frame, unpacker->later_frames)
            mr_unpacker_add(unpacker->place, work->loop, *frame, unpacker->done, unpacker->owner);
    }
    mr_arena_free(&unpacker->unpacking.arena);
    mr_arena_free(&unpacker->arena);
    free(unpacker);
}

void mr_unpacker_add(struct mr_unpacker **place, uv_loop_t *loop, struct mr_slice frame,
                     mr_unpacked *done, void *owner)
{
    struct mr_unpacker *unpacker = *place;
    if (unpacker != NULL) {
        *MR_PUSH(&unpacker->arena, unpacker->later_frames) =
            (struct mr_slice){mr_arena_copy(&unpacker->arena, frame), frame.size};
    } else if (frame.size < LARGE_FRAME_SIZE) {
        struct unpacking unpacking;
        unpacking.arena = (struct mr_arena){0};
        unpack(&unpacking, frame);
        deliver(&unpacking, done, owner);
    } else {
        unpacker = *place = mr_allocate(1, sizeof *unpacker);
        *unpacker = (struct mr_unpacker){{.data = unpacker}, place, done, owner};
        mr_buffer_append(&unpacker->frame, frame);
        /* It fails only without a function. */
        (void)uv_queue_work(loop, &unpacker->work, unpack_large_frame, on_unpacked);
    }
}

void mr_unpacker_abandon(struct mr_unpacker *unpacker)
{
    if (unpacker != NULL)
        unpacker->place = NULL;
}
