/* One table describes a set of settings: a daemon's flags, a spec's keys, a job's parameters.
 * The same rows parse, check and document them. */
#pragma once

#include "common/config/node.h"

enum mr_answer { MR_UNANSWERED, MR_YES, MR_NO };

/* Each with the C type that it fills. */
enum mr_setting_type {
    MR_SETTING_TEXT,     /* const char * */
    MR_SETTING_PATH,     /* const char * */
    MR_SETTING_BOOL,     /* bool */
    MR_SETTING_ANSWER,   /* enum mr_answer: a bool that may be left unanswered */
    MR_SETTING_NUMBER,   /* uint64_t */
    MR_SETTING_PLACES,   /* uint64_t: decimal places, or MR_PLACES_UNSET where not given */
    MR_SETTING_SIZE,     /* uint64_t: bytes, from 512, 64K, 1G */
    MR_SETTING_DURATION, /* uint64_t: milliseconds, from 200ms, 10s, 5m, 2h */
    MR_SETTING_CHOICE,   /* an enum: the index in `choices` */
    MR_SETTING_LIST,     /* mr_texts; one text is split at commas outside quotes and brackets */
    MR_SETTING_LITERALS, /* mr_texts; one text is one item, and the flag can be repeated */
    MR_SETTING_PATHS,    /* mr_texts; one text is one item, and the flag can be repeated */
    MR_SETTING_MAP,      /* const struct mr_node *; the flag takes KEY=VALUE and can be repeated */
    MR_SETTING_PATH_MAP, /* the same, where each value is a path or a list of paths */
    MR_SETTING_NODES,    /* const struct mr_node *: a list of anything */
    MR_SETTING_FILES,    /* mr_texts: a list of what mrctl ships; see common/storage/shipment.h */
};

/* A table ends with a row that has no name. A setting that is not given and has no fallback
 * leaves its field alone. */
struct mr_setting {
    const char *name; /* the key; the flag has dashes for its underscores */
    enum mr_setting_type type;
    size_t offset;
    const char *help;
    const char *fallback;
    const char *const *choices; /* ends with NULL; "" stands for a value that cannot be typed */
    uint64_t least, most;       /* `most` of 0 is no limit */
    bool required;
    bool is_key_only;                       /* it has no flag */
    char letter;                            /* of the short flag */
    const char *flag;                       /* where it differs from the name */
    const char *placeholder;                /* for the value, in help */
    const char *variable;                   /* in the environment */
    bool is_secret;                         /* its values are for the job's tasks alone */
    bool (*is_secret_key)(const char *key); /* the same, for some entries of a map */
};

/* Fills `target` from `map`, which may be NULL. An unknown key is an error that calls it a `noun`.
 * Texts are borrowed from the map. */
int mr_settings_read(struct mr_arena *arena, const struct mr_setting *table, const char *noun,
                     const struct mr_node *map, void *target, struct mr_error *error);
const struct mr_setting *mr_settings_find(const struct mr_setting *table, const char *name);
/* Whether it names input or output, as opposed to files that are shipped. */
static inline bool mr_setting_has_paths(const struct mr_setting *setting)
{
    return setting->type == MR_SETTING_PATH || setting->type == MR_SETTING_PATHS ||
           setting->type == MR_SETTING_PATH_MAP;
}
/* Rewrites the paths in `map` as seen from the folder `base`. */
void mr_settings_resolve_paths(struct mr_arena *arena, const struct mr_setting *table,
                               struct mr_node *map, const char *base);
/* Marks the values in `map`, which may be NULL, that the table calls secret. */
void mr_settings_mark_secrets(const struct mr_setting *table, struct mr_node *map);
/* A setting's choices, joined. */
const char *mr_setting_choices(struct mr_arena *arena, const struct mr_setting *setting,
                               const char *separator);
