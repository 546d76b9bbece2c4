#include <malloc.h>

#include "common/config/flags.h"
#include "common/config/secrets.h"
#include "master/move.h"

#define FIELD(name, type) #name, type, offsetof(struct mr_master_settings, name)

static const struct mr_setting table[] = {
    {FIELD(listen, MR_SETTING_TEXT), "for workers and mrctl", MR_DEFAULT_MASTER,
     .placeholder = "HOST:PORT"},
    {FIELD(http, MR_SETTING_TEXT),
     "for the cluster's page (default: " MR_DEFAULT_PAGE ", or any port if that is taken)",
     .placeholder = "HOST:PORT|off"},
    {FIELD(http_advertise, MR_SETTING_TEXT), "what `mrctl web` prints (default: where it listens)",
     .placeholder = "HOST[:PORT]"},
    {FIELD(http_timeout, MR_SETTING_DURATION),
     "a browser's connection that is idle so long is closed", "15s", .least = 1000,
     .most = 3600000},
    {FIELD(state_dir, MR_SETTING_PATH),
     "for the journal and the spool (default: ~/.local/state/minimr)"},
    {FIELD(key_file, MR_SETTING_PATH), "made if absent (default: ~/.config/minimr/key)",
     .variable = "MR_KEY_FILE"},
    {FIELD(worker_timeout, MR_SETTING_DURATION), "a worker that is silent for so long is lost",
     "10s", .least = 100},
    {FIELD(pools, MR_SETTING_MAP), "a pool's share of the slots; any other has a weight of 1",
     .flag = "pool", .placeholder = "NAME=WEIGHT"},
    {FIELD(preempt_after, MR_SETTING_DURATION),
     "a job that has waited so long takes slots from lower priorities", "10s"},
    {FIELD(spool_size, MR_SETTING_SIZE),
     "for results that nobody has taken; past it the oldest are dropped", "10G"},
    {FIELD(journal, MR_SETTING_TEXT),
     "a database that several masters share: one leads, and the others stand by",
     .placeholder = "postgresql://...", .variable = "MR_JOURNAL"},
    {FIELD(spool, MR_SETTING_PATH), "with --journal: where those masters share their files",
     .placeholder = "DIR|s3://...", .variable = "MR_SPOOL"},
    {FIELD(lease, MR_SETTING_DURATION), "with --journal: a leader silent for so long is replaced",
     "10s", .least = 100, .most = 86400000},
    {FIELD(move_journal, MR_SETTING_BOOL),
     "move the state folder's journal and files to --journal and --spool, and exit"},
    {FIELD(no_journal, MR_SETTING_BOOL), "keep nothing across a restart, and sync nothing"},
    {0},
};

static int read_weights(struct mr_arena *arena, struct mr_master_settings *settings,
                        struct mr_error *error)
{
    enum { WEIGHT_MAX = 1000 };
    static const struct mr_setting weight[] = {{"weight", MR_SETTING_NUMBER,
                                                offsetof(struct mr_pool_weight, weight), .least = 1,
                                                .most = WEIGHT_MAX},
                                               {0}};
    for (size_t i = 0; settings->pools != NULL && i < settings->pools->children.count; i++) {
        struct mr_node value = settings->pools->children.items[i];
        struct mr_pool_weight *pool = MR_PUSH(arena, settings->pool_weights);
        pool->name = value.key;
        value.key = "weight";
        if (mr_label_check("a pool", pool->name, error) != 0)
            return -1;
        if (mr_settings_read(arena, weight, "key",
                             &(struct mr_node){MR_NODE_MAP, .children = {&value, 1}}, pool,
                             error) != 0)
            return mr_fail_within(error, "the pool %s", pool->name);
    }
    return 0;
}

/* Any user of a host can read its command lines, so ours keeps no URL of a database. */
static char **take_words(struct mr_arena *arena, int count, char **words)
{
    char **copies = MR_NEW_ARRAY(arena, char *, (size_t)count + 1);
    for (int i = 0; i < count; i++) {
        char *url = strstr(words[i], "postgres"), *rest = url != NULL ? strstr(url, "://") : NULL;
        copies[i] = mr_arena_text(arena, words[i]);
        if (rest != NULL)
            memset(rest + strlen("://"), '*', strlen(rest + strlen("://")));
    }
    return copies;
}

int main(int count, char **words)
{
    /* Left to adapt these, malloc would keep room for a large plan in every thread. */
    (void)mallopt(M_MMAP_THRESHOLD, MR_MIB);
    (void)mallopt(M_TRIM_THRESHOLD, 4 * MR_MIB);
    struct mr_arena arena = {0};
    struct mr_master_settings settings = {
        .state_dir = mr_user_folder(&arena, "XDG_STATE_HOME", ".local/state")};
    struct mr_error error;
    int result = mr_daemon_settings_read(&arena, take_words(&arena, count, words) + 1, "mr-master",
                                         "Schedules the jobs of a minimr cluster.", table,
                                         &settings, &error);
    if (result == 0)
        result = read_weights(&arena, &settings, &error);
    if (result == 0)
        result =
            (settings.move_journal ? mr_move_journal : mr_master_run)(&arena, &settings, &error);
    if (result < 0) /* the database's URL may have been given to another option, which quotes it */
        mr_error_set(&error, error.kind, "%s", mr_hide_passwords(&arena, error.message));
    mr_arena_free(&arena);
    return result < 0 ? mr_error_report(&error) : MR_EXIT_DONE;
}
