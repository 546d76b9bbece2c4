/* A live job's story is in memory. When the job is swept, it goes to the archive. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/config/secrets.h"
#include "common/config/spec.h"
#include "common/view/json_text.h"
#include "common/view/preview.h"
#include "master/web/partitions.h"
#include "master/web/state.h"
#include "master/web/timeline.h"

enum { FORMAT_VERSION = 1 };

struct mr_story {
    LIST_ENTRY(mr_story) link;
    uint64_t id;
    bool is_counted;
    struct mr_timeline *timeline;
    struct mr_partitions partitions;
};

static void archive_spec(struct mr_web *web, const struct mr_job_record *record)
{
    struct mr_buffer text = {0};
    mr_json_append(&text, json_pack("{s:i, s:o}", "format_version", FORMAT_VERSION, "steps",
                                    mr_spec_to_public_json(&record->steps)));
    mr_web_archive_put(&web->archive, record->uid, MR_SHEET_SPEC, text);
}

static struct mr_story *story_of(struct mr_web *web, const struct mr_job_record *record)
{
    struct mr_stories *bucket = &web->stories[record->status.id % MR_STORY_BUCKETS];
    struct mr_story *story;
    LIST_FOREACH(story, bucket, link)
        if (story->id == record->status.id)
            return story;
    story = mr_allocate(1, sizeof *story);
    *story = (struct mr_story){.id = record->status.id, .timeline = mr_timeline_new()};
    LIST_INSERT_HEAD(bucket, story, link);
    if (!record->is_swept)
        archive_spec(web, record);
    return story;
}

static void free_story(struct mr_story *story)
{
    LIST_REMOVE(story, link);
    mr_timeline_free(story->timeline);
    mr_partitions_free(&story->partitions);
    free(story);
}

void mr_stories_free(void *web)
{
    for (size_t i = 0; i < MR_STORY_BUCKETS; i++)
        for (struct mr_story *story = LIST_FIRST(&((struct mr_web *)web)->stories[i]), *next;
             story != NULL; story = next) {
            next = LIST_NEXT(story, link);
            free_story(story);
        }
}

void mr_story_write(struct mr_web *web, const struct mr_job_record *record, struct mr_buffer *into)
{
    struct mr_arena arena = {0};
    struct mr_story *story = story_of(web, record);
    const struct mr_master *master = web->master;
    mr_buffer_format(into, "{\"format_version\":%d,\"phase\":\"%s\",\"since_ms\":%" PRIu64 ",",
                     FORMAT_VERSION, mr_task_kind_names[record->phase],
                     MR_MAX(record->status.submitted_ms, master->started));
    mr_timeline_write(
        story->timeline,
        mr_scheduler_attempts(master->scheduler, &arena, story->id, mr_master_now(master)), into);
    mr_buffer_append_text(into, ",\"partitions\":");
    mr_partitions_write(&story->partitions, into);
    mr_buffer_append_byte(into, '}');
    mr_arena_free(&arena);
}

void mr_web_save(struct mr_web *web, const struct mr_job_record *record)
{
    if (web == NULL)
        return;
    struct mr_story *story = story_of(web, record);
    struct mr_buffer text = {0};
    if (mr_status_is_final(&record->status) && !story->is_counted) {
        web->totals.jobs[record->status.state]++;
        web->totals.job_ms[record->status.state] += mr_status_duration_ms(&record->status, 0);
        story->is_counted = true;
    }
    if (!record->is_swept)
        return;
    mr_story_write(web, record, &text);
    mr_web_archive_put(&web->archive, record->uid, MR_SHEET_TIMELINE, text);
    free_story(story);
}

void mr_web_forget(struct mr_web *web, const char *uid)
{
    if (web != NULL)
        mr_web_archive_forget(&web->archive, uid);
}

static void archive_preview(struct mr_web *web, const char *uid, struct mr_slice preview)
{
    struct mr_buffer copy = {0};
    if (preview.size == 0 || preview.size > MR_PREVIEW_SIZE_MAX)
        return;
    mr_buffer_append(&copy, preview);
    mr_web_archive_put(&web->archive, uid, MR_SHEET_RESULT, copy);
}

void mr_web_attempt_ended(struct mr_web *web, const struct mr_job_record *record,
                          const struct mr_attempt_view *attempt, const struct mr_report *report)
{
    if (web == NULL)
        return;
    enum mr_task_kind kind = attempt->name.kind;
    web->totals.attempts[kind][attempt->ending]++;
    web->totals.attempt_ms[kind] += attempt->ended - attempt->started;
    web->totals.backups += attempt->is_backup;
    web->totals.preemptions += attempt->is_preempted;
    if (record->is_swept) /* the archive has it already, as stopped */
        return;
    struct mr_story *story = story_of(web, record);
    mr_timeline_add(story->timeline, attempt);
    if (attempt->ending == MR_ENDING_SUCCEEDED && kind == MR_REDUCE)
        mr_partitions_add(&story->partitions, &attempt->name, report->counters);
    if (attempt->ending == MR_ENDING_SUCCEEDED && kind == MR_COMMIT)
        archive_preview(web, record->uid, report->commit.preview);
}
