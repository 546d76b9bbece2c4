#include "common/text/spelling.h"

#include "common/text/utf8.h"

enum { LENGTH_MAX = 64 };

/* The first characters of a name, in lower case. A space or a dash counts as an underscore. */
struct word {
    uint32_t letters[LENGTH_MAX];
    size_t length;
};

static struct word word_of(const char *name)
{
    struct word word = {0};
    for (struct mr_slice rest = mr_slice_of(name); rest.size > 0 && word.length < LENGTH_MAX;) {
        uint32_t letter = 0;
        size_t size = mr_utf8_decode(rest, &letter);
        if (size == 1)
            letter = letter == ' ' || letter == '-' ? '_' : (uint32_t)mr_ascii_lower((char)letter);
        word.letters[word.length++] = letter;
        rest = mr_slice_from(rest, MR_MAX(size, 1));
    }
    return word;
}

/* An edit adds, drops or changes a letter, or swaps two neighbours. */
static size_t edits_between(const struct word *a, const struct word *b)
{
    uint8_t edits[LENGTH_MAX + 1][LENGTH_MAX + 1] = {0};
    for (size_t i = 0; i <= LENGTH_MAX; i++)
        edits[i][0] = edits[0][i] = (uint8_t)i;
    for (size_t i = 1; i <= a->length; i++)
        for (size_t j = 1; j <= b->length; j++) {
            int least = MR_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            least = MR_MIN(least, edits[i - 1][j - 1] + (a->letters[i - 1] != b->letters[j - 1]));
            if (i > 1 && j > 1 && a->letters[i - 1] == b->letters[j - 2] &&
                a->letters[i - 2] == b->letters[j - 1])
                least = MR_MIN(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = (uint8_t)least;
        }
    return edits[a->length][b->length];
}

const char *mr_nearest_name(mr_texts names, const char *name)
{
    struct word typed = word_of(name);
    const char *nearest = NULL;
    size_t fewest = (typed.length + 1) / 3 + 1;
    MR_EACH(candidate, names) {
        struct word word = word_of(*candidate);
        size_t edits = edits_between(&typed, &word);
        if (edits < fewest) {
            fewest = edits;
            nearest = *candidate;
        }
    }
    return nearest;
}

bool mr_suggest_name(struct mr_error *error, mr_texts names, const char *name)
{
    const char *nearest = mr_nearest_name(names, name);
    if (nearest != NULL)
        mr_error_append(error, "; did you mean %s?", MR_SHOW(mr_slice_of(nearest)));
    return nearest != NULL;
}
