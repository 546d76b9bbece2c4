/* The commands for a browser: report and web. */
#include <strings.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/view/document.h"
#include "common/view/preview.h"
#include "jobs/presentation.h"
#include "master/mrctl/command.h"
#include "proto/spool.h"
#include "proto/token.h"

enum { REPORT_OUTPUTS_MAX = 100 };

static const struct mr_preview_effort report_effort = {
    .parts = SIZE_MAX, .bytes = 256 * MR_MIB, .is_for_report = true, .present = mr_present_spec};

static int check_report(struct mr_command *command)
{
    const char *path = command->options.output, *suffix = path != NULL ? strrchr(path, '.') : NULL;
    if (command->operands.count > REPORT_OUTPUTS_MAX)
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "a report has more outputs than the limit of %d", REPORT_OUTPUTS_MAX);
    if (path == NULL && isatty(STDOUT_FILENO))
        return mr_fail(&command->error, MR_ERROR_USAGE, "name the report with -o FILE.html");
    if (path != NULL &&
        (suffix == NULL || (strcasecmp(suffix, ".html") != 0 && strcasecmp(suffix, ".htm") != 0)))
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "-o names the report's file, which ends in .html; not %s",
                       MR_SHOW(mr_slice_of(path)));
    if (path != NULL && mr_path_scheme_size(path) > 0)
        return mr_fail(&command->error, MR_ERROR_USAGE, "-o names a file on this machine; not %s",
                       MR_SHOW(mr_slice_of(path)));
    if (path != NULL && !command->options.overwrite && mr_path_exists(path) &&
        !mr_document_is_ours(path))
        return mr_fail(&command->error, MR_ERROR_USAGE,
                       "%s exists, and is not a report; --overwrite replaces it", path);
    return 0;
}

static int gather_previews(struct mr_command *command, struct mr_buffer *list)
{
    MR_EACH(operand, command->operands) {
        const char *output = mr_path_resolve(&command->arena, command->folder, *operand);
        mr_buffer_append_byte(list, list->size == 0 ? '[' : ',');
        if ((mr_starts_with(output, MR_SPOOL_SCHEME) && mr_command_connect(command) != 0) ||
            mr_preview_write(output, report_effort, list, &command->error) != 0)
            return -1;
    }
    mr_buffer_append_byte(list, ']');
    return 0;
}

/* By way of a draft, so that a failure leaves a former report as it was. */
static int save_report(struct mr_command *command, struct mr_slice html)
{
    const char *path = command->options.output;
    const char *draft = mr_arena_format(&command->arena, "%s.%d.draft", path, (int)getpid());
    struct mr_error leftover;
    if (mr_file_save(draft, html, &command->error) == 0 &&
        mr_path_rename(draft, path, &command->error) == 0)
        return 0;
    (void)mr_path_remove(draft, &leftover); /* the first error is the one to tell */
    return mr_fail_within(&command->error, "cannot write the report %s", path);
}

int mr_command_report(struct mr_command *command)
{
    struct mr_buffer *previews = mr_buffer_new(&command->arena);
    if (check_report(command) != 0 || gather_previews(command, previews) != 0)
        return -1;
    struct mr_document document = {command->options.title,
                                   "<noscript><main><p>This report needs JavaScript. "
                                   "Open it in a browser.</p></main></noscript>",
                                   mr_buffer_slice(previews), mr_report_script};
    struct mr_slice html;
    const char *policy;
    if (mr_document_write(&command->arena, &document, &html, &policy, &command->error) != 0)
        return -1;
    if (command->options.output != NULL)
        return save_report(command, html);
    (void)fwrite(html.data, 1, html.size, stdout); /* main checks the stream */
    return 0;
}

int mr_command_web(struct mr_command *command)
{
    struct mr_page *page;
    struct mr_address address;
    struct mr_token token;
    if (mr_command_ask(command, MR_MESSAGE_ASK_PAGE, NULL, MR_MESSAGE_PAGE, (void **)&page) != 0 ||
        mr_address_parse(page->address, MR_PAGE_PORT, &address, &command->error) != 0 ||
        mr_token_load(mr_secret_path(&command->arena, command->options.key_file), &token,
                      &command->error) != 0)
        return -1;
    const struct mr_address *master = command->client->masters.latest_address;
    if (mr_address_is_wildcard(&address))
        memcpy(address.host, master->host, sizeof address.host);
    else if (!page->is_advertised && mr_host_is_loopback(address.host) &&
             !mr_host_is_loopback(master->host))
        (void)fprintf(stderr,
                      "the page is on the loopback of the master's host; from another, first run: "
                      "ssh -L %u:%s %s\n",
                      address.port, mr_address_text(&address).text, master->host);
    printf("http://%s/?token=%s\n", mr_address_text(&address).text, token.text);
    return 0;
}
