#include "common/base/log.h"
#include "common/view/document.h"
#include "master/web/state.h"
#include "proto/spool_files.h"

/* The build makes these from files/. */
extern const char mr_page_body[], mr_page_script[], mr_locked_page_body[];

static int prepare(struct mr_arena *arena, const struct mr_document *document,
                   struct mr_served_document *served, struct mr_error *error)
{
    return mr_document_write(arena, document, &served->html, &served->policy, error);
}

/* Only a port that the user has chosen must be had, so two masters can share a host. */
static int listen_for_browsers(struct mr_arena *arena, struct mr_web *web, struct mr_error *error)
{
    const struct mr_master_settings *settings = web->master->settings;
    struct mr_http_settings http = {settings->http_timeout, mr_routes_serve, web};
    uv_loop_t *loop = &web->master->daemon->loop;
    struct mr_address address;
    if (mr_address_parse(settings->http != NULL ? settings->http : MR_DEFAULT_PAGE, MR_PAGE_PORT,
                         &address, error) != 0)
        return -1;
    int result = mr_http_open(arena, loop, &http, &address, &web->server, error);
    if (result != 0 && error->kind == MR_ERROR_NETWORK && settings->http == NULL) {
        mr_log("warning: %s; taking another port", error->message);
        address.port = 0;
        result = mr_http_open(arena, loop, &http, &address, &web->server, error);
    }
    if (result != 0) {
        error->kind = MR_ERROR_SYSTEM;
        return -1;
    }
    mr_log("the page is at http://%s/; `mrctl web` prints its address with the token",
           mr_address_text(&address).text);
    if (settings->http_advertise != NULL &&
        mr_address_parse(settings->http_advertise, address.port, &address, error) != 0)
        return -1;
    web->address = mr_address_text(&address);
    return 0;
}

int mr_web_open(struct mr_arena *arena, struct mr_master *master, const char *key_path,
                struct mr_web **opened, struct mr_error *error)
{
    static const struct mr_document page = {"minimr", mr_page_body, .script = mr_page_script,
                                            .calls_home = true},
                                    locked_page = {"minimr", mr_locked_page_body};
    struct mr_web *web = *opened = MR_NEW(arena, struct mr_web);
    web->master = master;
    mr_arena_defer(arena, mr_stories_free, web);
    mr_web_archive_open(&web->archive, &master->daemon->loop, master->state->page_folder);
    if (mr_spool_create_folder(master->state->page_folder, error) != 0 ||
        mr_token_load(key_path, &web->token, error) != 0 ||
        prepare(arena, &page, &web->page, error) != 0 ||
        prepare(arena, &locked_page, &web->locked_page, error) != 0)
        return -1;
    return listen_for_browsers(arena, web, error);
}

void mr_web_close(struct mr_web *web)
{
    if (web != NULL)
        mr_http_close(web->server);
}

int mr_web_locate(const struct mr_web *web, struct mr_page *page, struct mr_error *error)
{
    if (web == NULL)
        return mr_fail(error, MR_ERROR_SYSTEM, "the master has no page: it runs with --http off");
    *page = (struct mr_page){web->address.text, web->master->settings->http_advertise != NULL};
    return 0;
}
