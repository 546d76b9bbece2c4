#include "common/format/text/known_patterns.h"

#include "common/format/text/recorded_types.h"

#define QUOTED "(?:[^\"\\\\]++|\\\\.)*+"
#define PROTOCOL "[A-Z]++/[0-9.]++"

/* The access log of Apache and nginx. A request that is no HTTP is all in `path`. Fields that a
 * server adds after the agent are passed over. */
static const char combined[] =
    "^(?<host>[^ ]++) [^ ]++ (?<user>.+?) \\[(?<time>[^\\]]++)\\] "
    "\"(?:(?<method>[A-Z][A-Z_-]*+) )?"
    "(?<path>(?:[^\"\\\\ ]++|\\\\.| (?!" PROTOCOL "\"))*+)(?: (?<protocol>" PROTOCOL "))?\" "
    "(?<status>[0-9]++|-) (?<bytes>[0-9]++|-)"
    "(?: \"(?<referrer>" QUOTED ")\" \"(?<agent>" QUOTED ")\"(?: .*+)?)? *+$";

static const char *combined_types[] = {
    "text", "text", MR_RECORDED_INSTANT, "text", "text", "text", "number", "number",
    "text", "text"};

const char *mr_known_pattern(const char *text)
{
    return strcmp(text, "combined") == 0 ? combined : text;
}

mr_texts mr_known_pattern_types(const char *pattern)
{
    return (mr_texts){combined_types,
                      strcmp(pattern, combined) == 0 ? MR_COUNT(combined_types) : 0};
}
