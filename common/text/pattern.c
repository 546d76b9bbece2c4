#include "common/text/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "common/text/utf8.h"

struct mr_pattern {
    const char *text;
    uint32_t flags;
    /* In PCRE2 10.34 to 10.42, the machine code for text that may be invalid lets \S, \D and \W
     * match no character outside ASCII. So machine code gets only valid text, and the interpreter
     * gets the rest, with a second compilation that is made on first need. */
    pcre2_code *code, *code_for_bad_text;
    pcre2_match_data *match;
    bool is_machine_code;
    mr_texts names;
    mr_numbers groups; /* the number of each name's group */
};

struct reason {
    PCRE2_UCHAR text[160];
};

static struct reason reason_of(int code)
{
    struct reason reason = {""};
    (void)pcre2_get_error_message(code, reason.text, sizeof reason.text);
    return reason;
}

/* One stack serves every pattern: the default is too small for a long line. */
static pcre2_match_context *shared_context(void)
{
    static pcre2_match_context *context;
    if (context == NULL && (context = pcre2_match_context_create(NULL)) != NULL)
        pcre2_jit_stack_assign(context, NULL,
                               pcre2_jit_stack_create(32 * MR_KIB, 8 * MR_MIB, NULL));
    return context;
}

static void release(void *object)
{
    struct mr_pattern *pattern = object;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    pcre2_code_free(pattern->code_for_bad_text);
}

static void collect_names(struct mr_arena *arena, struct mr_pattern *pattern)
{
    uint32_t count = 0, entry_size = 0, groups = 0;
    PCRE2_SPTR table = NULL;
    (void)pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMECOUNT, &count);
    (void)pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMEENTRYSIZE, &entry_size);
    (void)pcre2_pattern_info(pattern->code, PCRE2_INFO_NAMETABLE, &table);
    (void)pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &groups);
    for (uint32_t group = 1; group <= groups; group++) {
        for (size_t i = 0; i < count; i++) {
            PCRE2_SPTR entry = table + i * entry_size; /* a 16-bit number, then the name */
            if (entry[0] * 256U + entry[1] != group)
                continue;
            *MR_PUSH(arena, pattern->names) = (const char *)entry + 2;
            *MR_PUSH(arena, pattern->groups) = group;
        }
    }
}

int mr_pattern_compile(struct mr_arena *arena, const char *text, unsigned options,
                       struct mr_pattern **pattern, struct mr_error *error)
{
    uint32_t flags = PCRE2_UTF;
    flags |= options & MR_PATTERN_IGNORE_CASE ? PCRE2_CASELESS : 0;
    flags |= options & MR_PATTERN_LITERAL ? PCRE2_LITERAL : 0;
    flags |= options & MR_PATTERN_STRICT_END ? PCRE2_DOLLAR_ENDONLY : 0;
    int fault;
    PCRE2_SIZE offset;
    struct mr_pattern *made = *pattern = MR_NEW(arena, struct mr_pattern);
    mr_arena_defer(arena, release, made);
    made->text = text;
    made->flags = flags;
    made->code = pcre2_compile((PCRE2_SPTR)text, strlen(text), flags, &fault, &offset, NULL);
    if (made->code == NULL)
        return mr_fail(error, MR_ERROR_USAGE, "in the pattern %s, at byte %zu: %s",
                       MR_SHOW(mr_slice_of(text)), offset, (const char *)reason_of(fault).text);
    /* Without it, it is only slower. A pattern can opt out and still report success. */
    size_t code_size = 0;
    (void)pcre2_jit_compile(made->code, PCRE2_JIT_COMPLETE);
    (void)pcre2_pattern_info(made->code, PCRE2_INFO_JITSIZE, &code_size);
    made->is_machine_code = code_size > 0;
    made->match = pcre2_match_data_create_from_pattern(made->code, NULL);
    if (made->match == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "out of memory");
    collect_names(arena, made);
    return 0;
}

static bool is_ascii(struct mr_slice text)
{
    uint64_t bits = 0;
    if (text.size < sizeof bits) {
        for (size_t at = 0; at < text.size; at++)
            bits |= (unsigned char)text.data[at];
    } else {
        for (size_t at = 0; at + sizeof bits < text.size; at += sizeof bits)
            bits |= mr_load64(text.data + at);
        bits |= mr_load64(text.data + text.size - sizeof bits);
    }
    return (bits & 0x8080808080808080U) == 0;
}

static int match_bad_text(struct mr_pattern *pattern, struct mr_slice subject)
{
    int fault;
    PCRE2_SIZE offset;
    if (pattern->code_for_bad_text == NULL)
        pattern->code_for_bad_text =
            pcre2_compile((PCRE2_SPTR)pattern->text, PCRE2_ZERO_TERMINATED,
                          pattern->flags | PCRE2_MATCH_INVALID_UTF, &fault, &offset, NULL);
    if (pattern->code_for_bad_text == NULL)
        return PCRE2_ERROR_NOMEMORY;
    return pcre2_match(pattern->code_for_bad_text, (PCRE2_SPTR)subject.data, subject.size, 0, 0,
                       pattern->match, shared_context());
}

static int outcome_of(const struct mr_pattern *pattern, struct mr_slice subject, int result,
                      struct mr_error *error)
{
    if (result >= PCRE2_ERROR_NOMATCH)
        return result >= 0;
    return mr_fail(error, MR_ERROR_INPUT, "the pattern %s is too costly on %s: %s",
                   MR_SHOW(mr_slice_of(pattern->text)), MR_SHOW(subject),
                   (const char *)reason_of(result).text);
}

int mr_pattern_search_from(struct mr_pattern *pattern, struct mr_slice subject, size_t offset,
                           struct mr_error *error)
{
    int result = (pattern->is_machine_code ? pcre2_jit_match : pcre2_match)(
        pattern->code, (PCRE2_SPTR)subject.data, subject.size, offset, PCRE2_NO_UTF_CHECK,
        pattern->match, shared_context());
    return outcome_of(pattern, subject, result, error);
}

int mr_pattern_search(struct mr_pattern *pattern, struct mr_slice subject, struct mr_error *error)
{
    if (MR_LIKELY(is_ascii(subject) || mr_utf8_is_valid(subject)))
        return mr_pattern_search_from(pattern, subject, 0, error);
    return outcome_of(pattern, subject, match_bad_text(pattern, subject), error);
}

size_t mr_pattern_group_count(const struct mr_pattern *pattern)
{
    return pcre2_get_ovector_count(pattern->match) - 1;
}

struct mr_slice mr_pattern_group(const struct mr_pattern *pattern, struct mr_slice subject,
                                 size_t group)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
    if (offsets[0] == PCRE2_UNSET)
        return (struct mr_slice){NULL, 0};
    return (struct mr_slice){subject.data + offsets[0], offsets[1] - offsets[0]};
}

mr_texts mr_pattern_names(const struct mr_pattern *pattern)
{
    return pattern->names;
}

void mr_pattern_captures(const struct mr_pattern *pattern, struct mr_slice subject,
                         struct mr_slice *captures)
{
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match);
    MR_EACH(group, pattern->groups) {
        size_t start = offsets[2 * *group], end = offsets[2 * *group + 1];
        *captures++ = start == PCRE2_UNSET ? (struct mr_slice){subject.data, 0}
                                           : (struct mr_slice){subject.data + start, end - start};
    }
}
