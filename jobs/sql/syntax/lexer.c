#include "jobs/sql/syntax/lexer.h"

#include <ctype.h>
#include <stdlib.h>

#include "common/text/utf8.h"

/* A longer one stands before any that it starts with. */
static const char *const symbols[] = {
    "(",   ")",  ",",  ";",  ".",  "[",  "]",  "{",  "}",  "->>", "->", "!~~*", "!~~", "!~", "~~~",
    "~~*", "~~", "::", ":=", "=>", "==", "<>", "!=", "<=", ">=",  "<<", ">>",   "||",  "//", "**",
    "^@",  "+",  "-",  "*",  "/",  "%",  "^",  "=",  "<",  ">",   "&",  "|",    "~",   ":",
};

/* The ASCII that a word processor or a Chinese keyboard replaced with this character, or 0. */
static char plain_form(uint32_t character)
{
    bool is_full_width = character >= 0xff01 && character <= 0xff5e;
    if (is_full_width)
        return (char)(ispunct((int)(character - 0xfee0)) ? character - 0xfee0 : 0);
    switch (character) {
    case 0x2018:
    case 0x2019:
        return '\'';
    case 0x201c:
    case 0x201d:
        return '"';
    case 0x2013:
    case 0x2014:
    case 0x2212:
        return '-';
    case 0x3001:
        return ',';
    case 0x3002:
        return '.';
    default:
        return '\0';
    }
}

/* Also the spaces that come with text pasted from a page, and a byte order mark. */
static bool is_space(uint32_t character)
{
    return character == ' ' || (character >= '\t' && character <= '\r') || character == 0xa0 ||
           (character >= 0x2000 && character <= 0x200b) || character == 0x202f ||
           character == 0x2060 || character == 0x3000 || character == 0xfeff;
}

static char byte_at(struct mr_slice text, size_t at)
{
    return (char)(at < text.size ? text.data[at] : '\0');
}

static bool has_at(struct mr_slice text, size_t at, const char *what)
{
    struct mr_slice rest = mr_slice_from(text, at);
    return mr_slice_skip(&rest, what);
}

static size_t decode_at(struct mr_slice text, size_t at, uint32_t *character)
{
    return at < text.size ? mr_utf8_decode(mr_slice_from(text, at), character) : 0;
}

static size_t word_end(struct mr_slice text, size_t at)
{
    uint32_t character;
    for (size_t size; (size = decode_at(text, at, &character)) > 0; at += size) {
        bool belongs = character < 0x80 ? isalnum((int)character) || character == '_'
                                        : !is_space(character) && plain_form(character) == '\0';
        if (!belongs)
            break;
    }
    return at;
}

/* Comments nest. 0 if it never ends, here and below. */
static size_t comment_end(struct mr_slice text, size_t at)
{
    for (size_t depth = 0; at < text.size;) {
        bool opens = has_at(text, at, "/*"), closes = has_at(text, at, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
        if (depth == 0)
            return at;
    }
    return 0;
}

static size_t quoted_end(struct mr_slice text, size_t at, bool has_escapes)
{
    char quote = text.data[at];
    for (at++; at < text.size; at++) {
        if (text.data[at] == quote && byte_at(text, at + 1) != quote)
            return at + 1;
        at += text.data[at] == quote || (has_escapes && text.data[at] == '\\');
    }
    return 0;
}

/* Of $tag$ ... $tag$. */
static size_t tagged_end(struct mr_slice text, size_t at, size_t tag_size)
{
    const char *close =
        memmem(text.data + at + tag_size, text.size - at - tag_size, text.data + at, tag_size);
    return close != NULL ? (size_t)(close - text.data) + tag_size : 0;
}

static size_t digits_end(struct mr_slice text, size_t at)
{
    while (mr_is_digit(byte_at(text, at)))
        at += byte_at(text, at + 1) == '_' && mr_is_digit(byte_at(text, at + 2)) ? 2 : 1;
    return at;
}

static size_t number_end(struct mr_slice text, size_t at)
{
    at = digits_end(text, at);
    if (byte_at(text, at) == '.')
        at = digits_end(text, at + 1);
    size_t exponent = at + 1 + (byte_at(text, at + 1) == '+' || byte_at(text, at + 1) == '-');
    bool has_exponent =
        mr_ascii_lower(byte_at(text, at)) == 'e' && mr_is_digit(byte_at(text, exponent));
    return has_exponent ? digits_end(text, exponent) : at;
}

static size_t skip_space(struct mr_slice text, size_t at)
{
    for (;;) {
        uint32_t character;
        size_t size = decode_at(text, at, &character), end;
        if (size > 0 && is_space(character))
            at += size;
        else if (has_at(text, at, "--"))
            while (at < text.size && text.data[at] != '\n' && text.data[at] != '\r')
                at++;
        else if (has_at(text, at, "/*") && (end = comment_end(text, at)) != 0)
            at = end;
        else
            return at;
    }
}

static struct mr_lexeme found(enum mr_lexeme_kind kind, size_t begin, size_t end)
{
    if (end == 0)
        return (struct mr_lexeme){MR_UNCLOSED_LEXEME, {(uint32_t)begin, (uint32_t)begin + 1}};
    return (struct mr_lexeme){kind, {(uint32_t)begin, (uint32_t)end}};
}

struct mr_lexeme mr_sql_lex(struct mr_slice text, uint32_t offset)
{
    size_t at = skip_space(text, offset), end;
    if (at == text.size)
        return (struct mr_lexeme){MR_END_LEXEME, {offset, offset}};
    char first = text.data[at], second = byte_at(text, at + 1);
    if (first == '/' && second == '*')
        return found(MR_UNCLOSED_LEXEME, at, 0);
    if (first == '\'')
        return found(MR_STRING_LEXEME, at, quoted_end(text, at, false));
    if (mr_ascii_lower(first) == 'e' && second == '\'')
        return found(MR_STRING_LEXEME, at, quoted_end(text, at + 1, true));
    if (first == '"' || first == '`')
        return found(MR_QUOTED_LEXEME, at, quoted_end(text, at, false));
    if (mr_is_digit(first) || (first == '.' && mr_is_digit(second))) {
        end = number_end(text, at);
        size_t glued = word_end(text, end);
        return found(glued > end ? MR_STRAY_LEXEME : MR_NUMBER_LEXEME, at, glued);
    }
    end = word_end(text, at + (first == '$'));
    if (first == '$' && byte_at(text, end) == '$')
        return found(MR_STRING_LEXEME, at, tagged_end(text, at, end + 1 - at));
    if (end > at + (first == '$'))
        return found(first == '$' ? MR_VARIABLE_LEXEME : MR_WORD_LEXEME, at, end);
    for (size_t i = 0; i < MR_COUNT(symbols); i++)
        if (symbols[i][0] == first && has_at(text, at, symbols[i]))
            return found(MR_SYMBOL_LEXEME, at, at + strlen(symbols[i]));
    uint32_t character;
    size_t size = decode_at(text, at, &character);
    return found(MR_STRAY_LEXEME, at, at + MR_MAX(size, 1));
}

/* Takes up to `most` digits off the front of `text`. */
static unsigned take_digits(struct mr_slice *text, size_t most, int base)
{
    char digits[4] = {0}, *end;
    for (size_t i = 0; i < most && isxdigit((unsigned char)byte_at(*text, i)); i++)
        digits[i] = text->data[i];
    unsigned value = (unsigned)strtoul(digits, &end, base);
    *text = mr_slice_from(*text, (size_t)(end - digits));
    return value;
}

/* The byte that stands for what follows a backslash. */
static char take_escape(struct mr_slice *text)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    char first = text->data[0];
    if (first >= '0' && first <= '7')
        return (char)take_digits(text, 3, 8);
    *text = mr_slice_from(*text, 1);
    if (first == 'x' && isxdigit((unsigned char)byte_at(*text, 0)))
        return (char)take_digits(text, 2, 16);
    const char *letter = memchr(letters, first, sizeof letters - 1);
    if (first == 'u' || first == 'U')
        return '\0';
    return (char)(letter != NULL ? meanings[letter - letters] : first);
}

static const char *unquote(struct mr_arena *arena, struct mr_slice quoted, bool has_escapes)
{
    char quote = quoted.data[0], *value = mr_arena_allocate(arena, quoted.size, 1);
    size_t size = 0;
    for (struct mr_slice rest = {quoted.data + 1, quoted.size - 2}; rest.size > 0;) {
        char byte = rest.data[0];
        rest = mr_slice_from(rest, byte == quote ? 2 : 1);
        value[size++] = (char)(has_escapes && byte == '\\' ? take_escape(&rest) : byte);
    }
    return strlen(value) == size && mr_utf8_is_valid((struct mr_slice){value, size}) ? value : NULL;
}

static const char *without_underscores(struct mr_arena *arena, struct mr_slice number)
{
    char *value = mr_arena_allocate(arena, number.size + 1, 1), *end = value;
    for (size_t i = 0; i < number.size; i++)
        if (number.data[i] != '_')
            *end++ = number.data[i];
    return value;
}

const char *mr_lexeme_value(struct mr_arena *arena, struct mr_slice text, struct mr_lexeme lexeme)
{
    struct mr_slice typed = mr_span_text(text, lexeme.span);
    switch (lexeme.kind) {
    case MR_QUOTED_LEXEME:
        return unquote(arena, typed, false);
    case MR_STRING_LEXEME:
        if (typed.data[0] == '$') {
            size_t tag = word_end(typed, 1) + 1;
            return mr_arena_copy(arena, (struct mr_slice){typed.data + tag, typed.size - 2 * tag});
        }
        return unquote(arena, mr_slice_from(typed, typed.data[0] != '\''), typed.data[0] != '\'');
    case MR_NUMBER_LEXEME:
        return without_underscores(arena, typed);
    default:
        return mr_arena_copy(arena, mr_slice_from(typed, lexeme.kind == MR_VARIABLE_LEXEME));
    }
}

void mr_lexeme_explain(struct mr_slice text, struct mr_lexeme lexeme, struct mr_error *error)
{
    struct mr_slice typed = mr_span_text(text, lexeme.span);
    char first = typed.data[0];
    uint32_t character = 0;
    decode_at(typed, 0, &character);
    if (lexeme.kind == MR_UNCLOSED_LEXEME)
        mr_error_set(error, MR_ERROR_USAGE, "this %s is never closed",
                     first == '/'                   ? "comment"
                     : first == '"' || first == '`' ? "quoted name"
                                                    : "string");
    else if (plain_form(character) != '\0')
        mr_error_set(error, MR_ERROR_USAGE,
                     "%s is not SQL's %c: type that, or quote the name that it is part of",
                     MR_SHOW(typed), plain_form(character));
    else if (mr_is_digit(first) || first == '.')
        mr_error_set(error, MR_ERROR_USAGE,
                     "%s is not a number; a name that starts with a digit needs double quotes",
                     MR_SHOW(typed));
    else if (first == '?')
        mr_error_set(error, MR_ERROR_USAGE, "a parameter is written $NAME, and set by --var");
    else
        mr_error_set(error, MR_ERROR_USAGE, "%s has no meaning in SQL", MR_SHOW(typed));
    error->span = lexeme.span;
}

bool mr_sql_is_unfinished(struct mr_slice text)
{
    bool is_unfinished = false;
    for (struct mr_lexeme at = mr_sql_lex(text, 0); at.kind != MR_END_LEXEME;
         at = mr_sql_lex(text, at.span.end)) {
        if (at.kind == MR_UNCLOSED_LEXEME)
            return true;
        is_unfinished = text.data[at.span.begin] != ';';
    }
    return is_unfinished;
}
