#include "common/text/utf8.h"

#include <assert.h>
#include <locale.h>
#include <wctype.h>

#include "common/text/scanner.h"

enum { LOOK_BACK = 3, HEAD_SIZE = 2 * LOOK_BACK };

/* Judges each byte by the three before it, which must be readable. With no branch and no state,
 * the compiler makes vector code of it. */
MR_WIDEST_VECTORS static bool has_fault(const unsigned char *bytes, size_t size)
{
    const unsigned char *back1 = bytes - 1, *back2 = bytes - 2, *back3 = bytes - 3;
    unsigned char fault = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = bytes[i], lead = back1[i];
        unsigned char must_continue = (lead >= 0xc0) | (back2[i] >= 0xe0) | (back3[i] >= 0xf0);
        fault |= must_continue ^ ((byte & 0xc0) == 0x80);
        fault |= ((byte & 0xfe) == 0xc0) | (byte > 0xf4);
        fault |= ((lead == 0xe0) & (byte < 0xa0)) | ((lead == 0xed) & (byte > 0x9f));
        fault |= ((lead == 0xf0) & (byte < 0x90)) | ((lead == 0xf4) & (byte > 0x8f));
    }
    return fault != 0;
}

/* Half the work, since it passes only characters of up to three bytes whose first byte allows any
 * others. Those of Chinese, Japanese and Europe's languages do. */
MR_WIDEST_VECTORS static bool is_plainly_valid(const unsigned char *bytes, size_t size)
{
    const unsigned char *back1 = bytes - 1, *back2 = bytes - 2;
    unsigned char doubt = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = bytes[i];
        doubt |= ((back1[i] >= 0xc0) | (back2[i] >= 0xe0)) ^ ((signed char)byte < -0x40);
        doubt |= ((byte & 0xde) == 0xc0) | (byte == 0xed) | (byte >= 0xf0);
    }
    return doubt == 0;
}

/* A doubtful character may end in the next block. */
static bool has_faulty_block(const unsigned char *bytes, size_t size)
{
    enum { STEP = 2048 };
    for (size_t at = 0; at < size; at += STEP)
        if (!is_plainly_valid(bytes + at, MR_MIN(size - at, STEP)) &&
            has_fault(bytes + at, MR_MIN(size - at, STEP + LOOK_BACK)))
            return true;
    return false;
}

/* Whole blocks, up to the first that has another byte. */
MR_WIDEST_VECTORS static size_t ascii_size(struct mr_slice text)
{
    enum { STEP = 512 };
    size_t size = 0;
    for (; text.size - size >= STEP; size += STEP) {
        unsigned char bits = 0;
        for (size_t i = 0; i < STEP; i++)
            bits |= (unsigned char)text.data[size + i];
        if (bits >= 0x80)
            break;
    }
    return size;
}

bool mr_utf8_is_valid(struct mr_slice text)
{
    text = mr_slice_from(text, ascii_size(text));
    /* The two ends are judged in copies with zeros round them. */
    unsigned char head[LOOK_BACK + HEAD_SIZE] = {0}, tail[LOOK_BACK + 1] = {0};
    size_t edge = MR_MIN(text.size, LOOK_BACK);
    memcpy(head + LOOK_BACK, text.data, MR_MIN(text.size, HEAD_SIZE));
    memcpy(tail + LOOK_BACK - edge, text.data + text.size - edge, edge);
    return !has_fault(head + LOOK_BACK, MR_MIN(text.size, HEAD_SIZE)) &&
           !has_fault(tail + LOOK_BACK, 1) &&
           !has_faulty_block((const unsigned char *)text.data + edge, text.size - edge);
}

size_t mr_utf8_decode(struct mr_slice text, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = text.size > 0 ? (unsigned char)text.data[0] : 0xff;
    if (*character < 0x80)
        return 1;
    size_t size = *character >= 0xf0 ? 4 : *character >= 0xe0 ? 3 : 2;
    if (*character < 0xc0 || *character > 0xf4 || size > text.size)
        return 0;
    *character &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (text.data[i] & 0x3f);
    }
    bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character < least[size] || *character > 0x10ffff || is_surrogate ? 0 : size;
}

size_t mr_utf8_printable(struct mr_slice text)
{
    uint32_t character;
    size_t size = mr_utf8_decode(text, &character);
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ? 0 : size;
}

static void append_wide(struct mr_buffer *into, uint32_t character)
{
    int rest = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    uint32_t lead = rest > 0 ? 0xff80U >> rest : 0;
    mr_buffer_append_byte(into, (char)(lead | character >> (6 * rest)));
    while (rest-- > 0)
        mr_buffer_append_byte(into, (char)(0x80 | (character >> (6 * rest) & 0x3f)));
}

/* Case must not depend on the locale that a host happens to have. */
static locale_t unicode_locale(void)
{
    static locale_t locale;
    if (locale == NULL)
        locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    assert(locale != NULL && "the C library has no C.UTF-8 locale");
    return locale;
}

/* Lowers the leading words of eight ASCII bytes, and returns the rest. */
static struct mr_slice lowercase_ascii_words(struct mr_buffer *into, struct mr_slice text)
{
    const uint64_t each = 0x0101010101010101U, tops = 0x80 * each;
    for (uint64_t word; text.size >= sizeof word && ((word = mr_load64(text.data)) & tops) == 0;
         text = mr_slice_from(text, sizeof word)) {
        uint64_t capitals = (word + (0x80 - 'A') * each) & ~(word + (0x7f - 'Z') * each) & tops;
        mr_store64(mr_buffer_reserve(into, sizeof word), word | capitals >> 2);
        into->size += sizeof word;
    }
    return text;
}

void mr_utf8_lowercase(struct mr_buffer *into, struct mr_slice text)
{
    while ((text = lowercase_ascii_words(into, text)).size > 0) {
        uint32_t character;
        size_t size = text.data[0] & 0x80 ? mr_utf8_decode(text, &character) : 0;
        if (size == 0)
            mr_buffer_append_byte(into, mr_ascii_lower(text.data[0]));
        else
            append_wide(into, towlower_l(character, unicode_locale()));
        text = mr_slice_from(text, MR_MAX(size, 1));
    }
}

static uint32_t take_lowercase(struct mr_slice *text)
{
    enum { PAST_UNICODE = 0x110000 };
    uint32_t character, byte = (unsigned char)text->data[0];
    size_t size = mr_utf8_decode(*text, &character);
    *text = mr_slice_from(*text, MR_MAX(size, 1));
    if (size <= 1)
        return size == 0 ? PAST_UNICODE + byte : (uint32_t)mr_ascii_lower((char)byte);
    return towlower_l(character, unicode_locale());
}

bool mr_utf8_equal_ignoring_case(struct mr_slice a, struct mr_slice b)
{
    while (a.size > 0 && b.size > 0)
        if (take_lowercase(&a) != take_lowercase(&b))
            return false;
    return a.size == b.size;
}

bool mr_utf8_has_wide_case(struct mr_slice text)
{
    for (; text.size > 0; text = mr_slice_from(text, 1)) {
        uint32_t character;
        if (mr_utf8_decode(text, &character) > 1 &&
            towlower_l(character, unicode_locale()) != towupper_l(character, unicode_locale()))
            return true;
    }
    return false;
}

json_t *mr_json_text(const char *text)
{
    struct mr_buffer clean = {0};
    for (struct mr_slice rest = mr_slice_of(text); rest.size > 0;) {
        uint32_t character;
        size_t size = mr_utf8_decode(rest, &character);
        append_wide(&clean, size > 0 ? character : 0xfffd);
        rest = mr_slice_from(rest, MR_MAX(size, 1));
    }
    json_t *json = json_stringn(mr_buffer_slice(&clean).data, clean.size);
    mr_buffer_free(&clean);
    return json;
}
