#include "jobs/stream/java_text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/text/utf8.h"

bool mr_java_double_parse(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    if (end == text)
        return false;
    end += *end != '\0' && strchr("dDfF", *end) != NULL;
    return end[strspn(end, " \t")] == '\0';
}

void mr_java_double_print(struct mr_buffer *into, double number)
{
    char text[32]; /* d.ddde+dd */
    mr_buffer_append_text(into, !isnan(number) && signbit(number) ? "-" : "");
    if (!isfinite(number)) {
        mr_buffer_append_text(into, isnan(number) ? "NaN" : "Infinity");
        return;
    }
    int places = 0;
    do
        (void)snprintf(text, sizeof text, "%.*e", ++places, fabs(number));
    while (places < DBL_DECIMAL_DIG - 1 && strtod(text, NULL) != fabs(number));
    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    int digits = places - (text[1 + places] == '0'); /* of the fraction, if 1.0 has none */
    if (exponent >= -3 && exponent < 7)
        mr_buffer_format(into, "%.*f", MR_MAX(digits - exponent, 1), fabs(number));
    else
        mr_buffer_format(into, "%.*sE%d", 2 + places, text, exponent);
}

/* What Java replaces at once: as much as could begin a character, or a surrogate. */
static size_t malformed_size(struct mr_slice text)
{
    unsigned char lead = (unsigned char)text.data[0];
    size_t whole = lead > 0xf4 ? 1 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 1, size = 1;
    unsigned char least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned char most = lead == 0xf4 ? 0x8f : 0xbf;
    for (; size < MR_MIN(whole, text.size); size++, least = 0x80, most = 0xbf)
        if ((unsigned char)text.data[size] < least || (unsigned char)text.data[size] > most)
            break;
    return size;
}

void mr_java_decode(struct mr_buffer *into, struct mr_slice text)
{
    while (text.size > 0) {
        uint32_t character;
        size_t size = mr_utf8_decode(text, &character);
        mr_buffer_append(into,
                         size > 0 ? (struct mr_slice){text.data, size} : mr_slice_of("\ufffd"));
        text = mr_slice_from(text, size > 0 ? size : malformed_size(text));
    }
}

/* In UTF-16, characters past U+FFFF come before U+E000, whose first byte is EE. */
static int rank_of(char byte)
{
    int value = (unsigned char)byte;
    return value == 0xee || value == 0xef ? value + 0x100 : value;
}

int mr_java_string_compare(struct mr_slice a, struct mr_slice b)
{
    for (size_t at = 0; at < MR_MIN(a.size, b.size); at++)
        if (a.data[at] != b.data[at])
            return rank_of(a.data[at]) > rank_of(b.data[at]) ? 1 : -1;
    return (a.size > b.size) - (a.size < b.size);
}
