#include <inttypes.h>
#include <malloc.h>
#include <stdlib.h>

#include "common/base/cpus.h"
#include "common/config/flags.h"
#include "common/storage/s3/credentials/profile.h"
#include "common/storage/s3/route.h"
#include "worker/engine/engine.h"
#include "worker/executor.h"
#include "worker/worker.h"

#define FIELD(name, type) #name, type, offsetof(struct mr_worker_settings, name)

#define DEFAULT_MEMORY (1024 * MR_MIB)
#define DEFAULT_MEMORY_PER_SLOT (128 * MR_MIB)

static const struct mr_setting table[] = {
    {FIELD(master, MR_SETTING_TEXT), "the address of each master", MR_DEFAULT_MASTER,
     .placeholder = "HOST:PORT,...", .variable = "MR_MASTER"},
    {FIELD(listen, MR_SETTING_TEXT), "where to serve runs (default: port 7462, or any free one)",
     .placeholder = "HOST:PORT"},
    {FIELD(advertise, MR_SETTING_TEXT), "how other workers reach this one, if that differs",
     .placeholder = "HOST[:PORT]"},
    {FIELD(name, MR_SETTING_TEXT), "unique in the cluster (default: host and port)"},
    {FIELD(slots, MR_SETTING_NUMBER), "tasks at once (default: one for each CPU)", .least = 1,
     .most = 1024},
    {FIELD(memory, MR_SETTING_SIZE),
     "for the worker and its tasks (default: 1G, or 128M a slot if that is more)", .least = 1},
    {FIELD(work_dir, MR_SETTING_PATH), "for runs and scratch files (default: $TMPDIR or /var/tmp)"},
    {FIELD(key_file, MR_SETTING_PATH), "a copy of the master's key file",
     .variable = "MR_KEY_FILE"},
    {FIELD(drain_timeout, MR_SETTING_DURATION),
     "once it is told to drain, it leaves within so long", "4m"},
    {FIELD(no_stream, MR_SETTING_BOOL), "refuse the job `stream`, which runs users' commands"},
    /* These have no flags, since any user of a host can read its command lines. */
    {FIELD(s3_endpoint, MR_SETTING_TEXT), .is_key_only = true, .variable = "AWS_ENDPOINT_URL_S3"},
    {FIELD(s3_region, MR_SETTING_TEXT), .is_key_only = true, .variable = "AWS_REGION"},
    {FIELD(s3_addressing, MR_SETTING_TEXT), .is_key_only = true, .variable = MR_S3_ADDRESSING},
    {FIELD(s3_profile, MR_SETTING_TEXT), .is_key_only = true, .variable = "AWS_PROFILE"},
    {FIELD(s3_access_key_id, MR_SETTING_TEXT), .is_key_only = true,
     .variable = "AWS_ACCESS_KEY_ID"},
    {FIELD(s3_secret_access_key, MR_SETTING_TEXT), .is_key_only = true,
     .variable = "AWS_SECRET_ACCESS_KEY"},
    {0},
};

/* Executors find the S3 settings in the environment that they inherit. */
static int export_s3(struct mr_worker_settings *settings, struct mr_error *error)
{
    /* AWS_ENDPOINT_URL beats s3_endpoint too, but cannot carry it: STS's requests would follow. */
    if (mr_aws_variable("AWS_ENDPOINT_URL") != NULL)
        settings->s3_endpoint = NULL;
    for (const struct mr_setting *row = table; row->name != NULL; row++) {
        if (!mr_starts_with(row->name, "s3_"))
            continue;
        const char *value = *(const char *const *)((const char *)settings + row->offset);
        if (value != NULL && setenv(row->variable, value, true) != 0)
            return mr_fail_errno(error, "cannot set %s", row->variable);
    }
    return 0;
}

static int complete(struct mr_worker_settings *settings, struct mr_error *error)
{
    enum mr_s3_addressing addressing;
    if (mr_s3_addressing_parse(settings->s3_addressing, &addressing, error) != 0)
        return -1;
    if (settings->slots == 0) {
        settings->slots = mr_usable_cpus();
        if (settings->memory > 0)
            settings->slots =
                MR_MAX(MR_MIN(settings->slots, settings->memory / (2 * MR_MEMORY_PER_SLOT_MIN)), 1);
    }
    if (settings->memory == 0)
        settings->memory = MR_MAX(DEFAULT_MEMORY, settings->slots * DEFAULT_MEMORY_PER_SLOT);
    if (settings->memory < settings->slots * MR_MEMORY_PER_SLOT_MIN)
        return mr_fail(error, MR_ERROR_USAGE,
                       "--memory must be at least %" PRIu64 "M for %" PRIu64 " slots",
                       settings->slots * MR_MEMORY_PER_SLOT_MIN / MR_MIB, settings->slots);
    return 0;
}

int main(int count, char **words)
{
    (void)mallopt(M_MMAP_THRESHOLD, MR_REUSED_BUFFER_MAX);
    (void)mallopt(M_TRIM_THRESHOLD, MR_REUSED_BUFFER_MAX);
    if (count == 2 + MR_EXECUTOR_ARGUMENTS && strcmp(words[1], MR_EXECUTOR_FLAG) == 0)
        return mr_executor_main(words + 2);
    struct mr_arena arena = {0};
    struct mr_worker_settings settings = {.work_dir = mr_temporary_folder()};
    struct mr_error error;
    int result =
        mr_daemon_settings_read(&arena, words + 1, "mr-worker",
                                "Runs the tasks of a minimr cluster.", table, &settings, &error);
    if (result == 0)
        result = complete(&settings, &error);
    if (result == 0)
        result = export_s3(&settings, &error);
    if (result == 0)
        result = mr_worker_run(&arena, &settings, &error);
    mr_arena_free(&arena);
    return result < 0 ? mr_error_report(&error) : MR_EXIT_DONE;
}
