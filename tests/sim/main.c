/* sim COUNT [FIRST]   runs so many seeds, from FIRST, MINIMR_SEED or 1
 * sim --trace SEED    runs one, and tells all that happens */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/sim/sim.h"

enum { REPLAY_EVERY = 50, SEEDS_TO_SEE_ALL = 3000 };

static const char *const sight_names[SIGHTS] = {
    "jobs succeeded",
    "jobs failed",
    "jobs cancelled",
    "jobs timed out",
    "restarts",
    "journal writes lost",
    "offers",
    "stale reports",
    "wrong starts",
    "fetch failures",
    "backups",
    "commits repeated",
    "workers drained",
    "of those, at their timeout",
    "runs handed over",
    "maps on a draining host",
    "hosts given up on",
    "reduces redone",
    "stages released",
    "tasks made again after a release",
    "tasks made again for such a task",
    "later plans",
    "plans refuted",
    "stages cut short",
    "steps side by side",
    "jobs started again on another build",
    "priorities changed",
    "attempts pre-empted",
    "contests for shares",
    "short jobs behind long ones",
    "jobs under a flood of higher ones",
    "jobs removed",
    "jobs pruned",
};

static char last_words[64];
static size_t last_words_size;

static void name_seed(int number)
{
    _Exit(write(STDERR_FILENO, last_words, last_words_size) < 0 ? MR_EXIT_USAGE : MR_EXIT_FAILED);
}

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>

static void name_seed_after_report(void)
{
    name_seed(0);
}
#endif

static bool name_seed_on_crash(void)
{
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_set_death_callback(name_seed_after_report);
    return true;
#else
    return signal(SIGSEGV, name_seed) != SIG_ERR && signal(SIGABRT, name_seed) != SIG_ERR;
#endif
}

static bool parse(const char *text, uint64_t *number)
{
    char *end;
    *number = strtoull(text, &end, 10);
    return end != text && *end == '\0';
}

static int run_seeds(uint64_t first, uint64_t count, bool is_traced)
{
    uint64_t sights[SIGHTS] = {0}, replayed[SIGHTS] = {0};
    bool has_seen_all = true;
    for (uint64_t seed = first; seed - first < count; seed++) {
        last_words_size =
            (size_t)snprintf(last_words, sizeof last_words, "seed %" PRIu64 " crashed\n", seed);
        uint64_t digest = world_run(seed, is_traced, sights);
        fairness_run(seed, is_traced, sights);
        if (seed % REPLAY_EVERY == 0 && world_run(seed, false, replayed) != digest) {
            printf("seed %" PRIu64 " does not replay\n", seed);
            return MR_EXIT_FAILED;
        }
    }
    printf("%" PRIu64 " seeds from %" PRIu64 " kept every promise\n", count, first);
    for (size_t i = 0; i < SIGHTS; i++) {
        printf("%10" PRIu64 " %s\n", sights[i], sight_names[i]);
        has_seen_all &= sights[i] > 0 || i == SAW_PRUNING; /* which few seeds can reach */
    }
    if (has_seen_all || count < SEEDS_TO_SEE_ALL)
        return MR_EXIT_DONE;
    printf("but some of these never happened\n");
    return MR_EXIT_FAILED;
}

int main(int count, char **arguments)
{
    const char *first_text = count == 3 ? arguments[2] : getenv("MINIMR_SEED");
    bool is_traced = count == 3 && strcmp(arguments[1], "--trace") == 0;
    uint64_t seeds = 1, first = 1;
    if (count < 2 || count > 3 || (!is_traced && !parse(arguments[1], &seeds)) ||
        (first_text != NULL && !parse(first_text, &first))) {
        (void)fputs("usage: sim COUNT [FIRST] | sim --trace SEED\n", stderr);
        return MR_EXIT_USAGE;
    }
    if (setvbuf(stdout, NULL, _IOLBF, 0) != 0 || !name_seed_on_crash())
        return MR_EXIT_FAILED;
    return run_seeds(first, seeds, is_traced);
}
