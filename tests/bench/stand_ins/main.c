#include <inttypes.h>

#include "common/config/flags.h"
#include "jobs/registry.h"
#include "tests/bench/stand_ins/stand_in.h"

#define FIELD(name, type) #name, type, offsetof(struct settings, name)

static const struct mr_setting table[] = {
    {FIELD(master, MR_SETTING_TEXT), "the master's address", .required = true,
     .variable = "MR_MASTER"},
    {FIELD(key_file, MR_SETTING_PATH), "the master's key file", .required = true,
     .variable = "MR_KEY_FILE"},
    {FIELD(name, MR_SETTING_TEXT), "what the workers' names start with", "stand-in"},
    {FIELD(workers, MR_SETTING_NUMBER), "in this process", "1000"},
    {FIELD(slots, MR_SETTING_NUMBER), "of each worker", "4", .least = 1},
    {FIELD(maps, MR_SETTING_NUMBER), "of each job", "100000", .least = 1},
    {FIELD(reduces, MR_SETTING_NUMBER), "of each job", "1000", .least = 1},
    {FIELD(check_every, MR_SETTING_NUMBER), "one reduce in so many checks what it is told", "1",
     .least = 1},
    {FIELD(hold_while, MR_SETTING_PATH), "map 0 does not end while this file exists"},
    {0},
};

static void *admit_probe(void *crowd, struct mr_connection *connection)
{
    return connection;
}

static void answer_probe(void *connection, struct mr_slice frame)
{
    mr_connection_send(connection, MR_MESSAGE_DONE, NULL);
}

static void forget_probe(void *connection, const struct mr_error *why)
{
}

static void stop(void *owner, int number)
{
    struct crowd *crowd = owner;
    if (crowd->is_stopping)
        return;
    crowd->is_stopping = true;
    for (uint64_t i = 0; i < crowd->settings.workers; i++)
        stand_in_stop(&crowd->members[i]);
    uv_close((uv_handle_t *)&crowd->hold_timer, NULL);
    mr_listener_close(&crowd->listener);
}

static void gather(struct mr_arena *arena, struct crowd *crowd)
{
    const struct settings *settings = &crowd->settings;
    const char *address = mr_arena_text(arena, mr_address_text(&crowd->listener.address).text);
    (void)uv_timer_init(&crowd->daemon.loop, &crowd->hold_timer); /* cannot fail */
    crowd->hold_timer.data = crowd;
    crowd->by_task = MR_NEW_ARRAY(arena, struct holdings, settings->maps + settings->reduces);
    crowd->members = MR_NEW_ARRAY(arena, struct stand_in, settings->workers);
    for (uint64_t i = 0; i < settings->workers; i++) {
        const char *name = mr_arena_format(arena, "%s-%04" PRIu64 ":7462", settings->name, i);
        crowd->members[i] = (struct stand_in){
            crowd,
            {name, name, address, settings->slots, mr_job_names(arena), MR_VERSION, "stand-in"}};
        stand_in_start(&crowd->members[i]);
    }
}

static int run(struct mr_arena *arena, struct crowd *crowd, struct mr_error *error)
{
    static const struct mr_connection_handlers handlers = {NULL, answer_probe, NULL, forget_probe};
    struct mr_address loopback;
    crowd->daemon = (struct mr_daemon){.on_signal = stop, .owner = crowd};
    crowd->listener = (struct mr_listener){NULL, &handlers, admit_probe};
    if (mr_address_parse(crowd->settings.master, MR_MASTER_PORT, &crowd->master, error) != 0 ||
        mr_address_parse("127.0.0.1:0", 0, &loopback, error) != 0 ||
        mr_tls_context_open(arena, crowd->settings.key_file, &crowd->listener.tls, error) != 0 ||
        mr_daemon_start(&crowd->daemon, error) != 0 ||
        mr_listener_open(&crowd->listener, &crowd->daemon.loop, &loopback, error) != 0)
        return -1;
    gather(arena, crowd);
    mr_daemon_run(&crowd->daemon);
    return 0;
}

int main(int count, char **words)
{
    static struct crowd crowd; /* libuv keeps its address until the process ends */
    struct mr_arena arena = {0};
    struct mr_error error;
    int result = mr_daemon_settings_read(&arena, words + 1, "stand-ins",
                                         "Plays many workers that finish each task at once.", table,
                                         &crowd.settings, &error);
    if (result == 0)
        result = run(&arena, &crowd, &error);
    mr_arena_free(&arena);
    return result < 0 ? mr_error_report(&error) : MR_EXIT_DONE;
}
