#include "common/text/width.h"

#include <utf8proc.h>

#include "common/text/utf8.h"

size_t mr_text_width(struct mr_slice text)
{
    size_t width = 0;
    while (text.size > 0) {
        uint32_t character;
        size_t size = mr_utf8_decode(text, &character);
        width += size > 0 ? (size_t)utf8proc_charwidth((utf8proc_int32_t)character) : 1;
        text = mr_slice_from(text, MR_MAX(size, 1));
    }
    return width;
}
