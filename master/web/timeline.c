#include "master/web/timeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/text/utf8.h"
#include "common/view/json_text.h"

/* Workers past LANES_MAX share one more lane. */
enum { SPANS_MAX = 2048, RUNNING_MAX = 1024, LANES_MAX = 100, SLOWEST_MAX = 5 };

const char *const mr_ending_names[] = {"running", "succeeded", "failed", "stopped", "lost"};

enum role { FIRST_ATTEMPT, RETRY, BACKUP };
static const char *const role_names[] = {"first", "retry", "backup"};

struct span {
    uint64_t start, end;
    uint32_t index, count; /* the index, stage and step are those of its first attempt */
    uint16_t stage;        /* from 1; 0 for a plan, a commit or a sweep */
    uint8_t lane, step, kind, ending, role;
};

struct mr_timeline {
    struct mr_arena arena;
    mr_texts lanes;
    struct span *spans;
    size_t span_count, capacity;
    uint64_t grain; /* in ms: attempts that begin within one may be merged */
    uint64_t left_out;
    struct span slowest[SLOWEST_MAX];
};

struct mr_timeline *mr_timeline_new(void)
{
    struct mr_timeline *timeline = mr_allocate(1, sizeof *timeline);
    timeline->grain = 1;
    return timeline;
}

void mr_timeline_free(struct mr_timeline *timeline)
{
    mr_arena_free(&timeline->arena);
    free(timeline->spans);
    free(timeline);
}

static size_t lane_of(struct mr_timeline *timeline, const char *worker)
{
    size_t lane = 0;
    while (lane < timeline->lanes.count && strcmp(timeline->lanes.items[lane], worker) != 0)
        lane++;
    if (lane == timeline->lanes.count && lane < LANES_MAX)
        *MR_PUSH(&timeline->arena, timeline->lanes) = mr_arena_text(&timeline->arena, worker);
    return lane;
}

static struct span span_of(struct mr_timeline *timeline, const struct mr_attempt_view *attempt)
{
    const struct mr_attempt *name = &attempt->name;
    return (struct span){
        .start = attempt->started,
        .end = attempt->ended,
        .index = (uint32_t)name->index,
        .count = 1,
        .lane = (uint8_t)lane_of(timeline, attempt->worker),
        .stage = mr_is_stage_work(name->kind) ? (uint16_t)(name->stage + 1) : 0,
        .step = (uint8_t)name->step,
        .kind = (uint8_t)name->kind,
        .ending = (uint8_t)attempt->ending,
        .role = attempt->is_backup  ? BACKUP
                : attempt->is_retry ? RETRY
                                    : FIRST_ATTEMPT,
    };
}

static bool is_notable(const struct span *span)
{
    return span->ending != MR_ENDING_SUCCEEDED || span->role != FIRST_ATTEMPT;
}

/* Equal for spans that may be merged. The notable come first. */
static uint64_t class_of(const struct span *span)
{
    return (uint64_t)!is_notable(span) << 32 | (uint64_t)span->lane << 24 |
           (uint64_t)span->kind << 16 | (uint64_t)span->ending << 8 | span->role;
}

static int compare_spans(const void *first, const void *second)
{
    const struct span *a = first, *b = second;
    if (class_of(a) != class_of(b))
        return class_of(a) < class_of(b) ? -1 : 1;
    return (a->start > b->start) - (a->start < b->start);
}

/* The first `spared` spans stay as they are. */
static void merge_neighbours(struct mr_timeline *timeline, size_t spared)
{
    struct span *kept = timeline->spans + spared, *end = timeline->spans + timeline->span_count;
    for (const struct span *span = kept + 1; span < end; span++) {
        if (class_of(span) == class_of(kept) &&
            span->start / timeline->grain == kept->start / timeline->grain) {
            kept->end = MR_MAX(kept->end, span->end);
            kept->count += span->count;
        } else {
            *++kept = *span;
        }
    }
    timeline->span_count = (size_t)(kept + 1 - timeline->spans);
}

/* Frees at least half of the room, so that its cost is spread over as many attempts. */
static void coarsen(struct mr_timeline *timeline, uint64_t now)
{
    size_t notable = 0;
    qsort(timeline->spans, timeline->span_count, sizeof *timeline->spans, compare_spans);
    while (notable < timeline->span_count && is_notable(&timeline->spans[notable]))
        notable++;
    for (;; timeline->grain *= 2) {
        merge_neighbours(timeline, notable <= SPANS_MAX / 4 ? notable : 0);
        if (timeline->span_count <= SPANS_MAX / 2 || timeline->grain > now)
            break;
    }
    while (timeline->span_count > SPANS_MAX / 2) /* there are too many classes */
        timeline->left_out += timeline->spans[--timeline->span_count].count;
}

static void rank_by_time(struct mr_timeline *timeline, struct span span)
{
    for (struct span *slow = timeline->slowest; slow < timeline->slowest + SLOWEST_MAX; slow++) {
        if (slow->count == 0 || span.end - span.start > slow->end - slow->start) {
            struct span displaced = *slow;
            *slow = span;
            span = displaced;
        }
    }
}

void mr_timeline_add(struct mr_timeline *timeline, const struct mr_attempt_view *attempt)
{
    struct span span = span_of(timeline, attempt);
    if (span.kind == MR_MAP || span.kind == MR_REDUCE)
        rank_by_time(timeline, span);
    if (timeline->span_count == timeline->capacity) {
        timeline->capacity = MR_MAX(2 * timeline->capacity, 1);
        timeline->spans = mr_reallocate(timeline->spans, timeline->capacity, sizeof span);
    }
    timeline->spans[timeline->span_count++] = span;
    if (timeline->span_count == SPANS_MAX)
        coarsen(timeline, span.end);
}

/* As text: a tree of thousands of JSON objects would hold up the loop for ten times as long. */
static void write_span(const struct span *span, struct mr_buffer *into)
{
    mr_buffer_format(into,
                     "%s{\"worker\":%d,\"step\":%d,\"stage\":%d,\"kind\":\"%s\",\"index\":%" PRIu32
                     ",\"count\":%" PRIu32 ",\"start_ms\":%" PRIu64 ",\"end_ms\":%" PRIu64
                     ",\"ending\":\"%s\",\"role\":\"%s\"}",
                     into->data[into->size - 1] == '[' ? "" : ",", span->lane, span->step + 1,
                     span->stage, mr_task_kind_names[span->kind], span->index, span->count,
                     span->start, span->end, mr_ending_names[span->ending], role_names[span->role]);
}

void mr_timeline_write(struct mr_timeline *timeline, mr_attempt_views running,
                       struct mr_buffer *into)
{
    size_t shown = MR_MIN(running.count, RUNNING_MAX);
    mr_buffer_append_text(into, "\"attempts\":[");
    for (size_t i = 0; i < timeline->span_count; i++)
        write_span(&timeline->spans[i], into);
    for (size_t i = 0; i < shown; i++)
        write_span((struct span[]){span_of(timeline, &running.items[i])}, into);
    mr_buffer_append_text(into, "],\"slowest\":[");
    for (size_t i = 0; i < SLOWEST_MAX && timeline->slowest[i].count > 0; i++)
        write_span(&timeline->slowest[i], into);
    mr_buffer_format(into, "],\"attempts_left_out\":%" PRIu64 ",\"workers\":",
                     timeline->left_out + running.count - shown);
    json_t *workers = json_array();
    MR_EACH(name, timeline->lanes)
        json_array_append_new(workers, mr_json_text(*name));
    mr_json_append(into, workers);
}
