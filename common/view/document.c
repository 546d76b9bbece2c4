#include "common/view/document.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "common/base/file.h"
#include "common/text/utf8.h"

extern const char mr_view_style[];

#define ICON                                                                                       \
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E"          \
    "%3Crect width='16' height='16' rx='4' fill='%232f62d6'/%3E"                                   \
    "%3Cpath d='M4 4.5h8M4 8h5.5M4 11.5h3' stroke='white' stroke-width='2'/%3E%3C/svg%3E"

#define BEFORE_POLICY                                                                              \
    "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"                      \
    "<meta http-equiv=\"Content-Security-Policy\" content=\""
#define POLICY_START                                                                               \
    "default-src 'none'; base-uri 'none'; form-action 'none'; "                                    \
    "require-trusted-types-for 'script'; img-src data:; style-src"

static void append_as_text(struct mr_buffer *html, struct mr_slice text)
{
    while (text.size > 0) {
        size_t size = mr_utf8_printable(text);
        if (size == 0)
            mr_buffer_append_text(html, "\ufffd");
        else if (strchr("<>&", text.data[0]) != NULL)
            mr_buffer_format(html, "&#%d;", text.data[0]);
        else
            mr_buffer_append(html, (struct mr_slice){text.data, size});
        text = mr_slice_from(text, MR_MAX(size, 1));
    }
}

static int allow(struct mr_buffer *policy, const char *source, struct mr_error *error)
{
    unsigned char digest[SHA256_DIGEST_LENGTH], base64[2 * SHA256_DIGEST_LENGTH];
    if (SHA256((const unsigned char *)source, strlen(source), digest) == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "OpenSSL cannot compute SHA-256");
    EVP_EncodeBlock(base64, digest, sizeof digest);
    mr_buffer_format(policy, " 'sha256-%s'", (const char *)base64);
    return 0;
}

static int write_policy(struct mr_buffer *policy, const struct mr_document *document,
                        mr_texts scripts, struct mr_error *error)
{
    mr_buffer_append_text(policy, POLICY_START);
    int result = allow(policy, mr_view_style, error);
    mr_buffer_append_text(policy, scripts.count > 0 ? "; script-src" : "");
    MR_EACH(script, scripts)
        result = result == 0 ? allow(policy, *script, error) : -1;
    mr_buffer_append_text(policy, document->calls_home ? "; connect-src 'self'" : "");
    return result;
}

static void write_head(struct mr_buffer *html, const char *title, const char *policy)
{
    mr_buffer_format(html,
                     BEFORE_POLICY
                     "%s\">\n"
                     "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                     "<link rel=\"icon\" href=\"%s\">\n<title>",
                     policy, ICON);
    append_as_text(html, mr_slice_of(title));
    mr_buffer_format(html, "</title>\n<style>%s</style>\n</head>\n", mr_view_style);
}

int mr_document_write(struct mr_arena *arena, const struct mr_document *document,
                      struct mr_slice *html, const char **policy, struct mr_error *error)
{
    const char *all[] = {mr_chart_library, mr_view_script, document->script};
    mr_texts scripts = {all, document->script != NULL ? MR_COUNT(all) : 0};
    struct mr_buffer *text = mr_buffer_new(arena), *rules = mr_buffer_new(arena);
    if (write_policy(rules, document, scripts, error) != 0)
        return -1;
    *policy = mr_buffer_finish(rules, arena);
    write_head(text, document->title, *policy);
    mr_buffer_format(text, "<body>\n%s\n", document->body);
    if (document->data.size > 0) {
        mr_buffer_append_text(text, "<script id=\"data\" type=\"application/json\">");
        mr_buffer_append(text, document->data);
        mr_buffer_append_text(text, "</script>\n");
    }
    MR_EACH(script, scripts)
        mr_buffer_format(text, "<script>%s</script>\n", *script);
    mr_buffer_append_text(text, "</body>\n</html>\n");
    *html = mr_buffer_slice(text);
    return 0;
}

bool mr_document_is_ours(const char *path)
{
    static const char expected[] = BEFORE_POLICY POLICY_START;
    char start[sizeof expected - 1];
    struct mr_file file = {0};
    struct mr_error ignored;
    bool is_ours = mr_file_open(&file, path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW, &ignored) == 0 &&
                   mr_file_read(&file, 0, start, sizeof start, &ignored) == 0 &&
                   memcmp(start, expected, sizeof start) == 0;
    mr_file_close(&file);
    return is_ours;
}
