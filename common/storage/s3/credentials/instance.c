/* The role of an EC2 instance, by version 2 of its metadata service: a PUT gets a session's token,
 * one GET the role's name, and another its credentials. */
#include <strings.h>

#include "common/storage/s3/credentials/addresses.h"
#include "common/storage/s3/credentials/source.h"
#include "common/storage/s3/signature.h"

#define ROLES "latest/meta-data/iam/security-credentials/"

enum { PROBE_TIMEOUT_MS = 1000 };

struct session {
    struct mr_credential_search *search;
    const char *url, *header;
    long timeout_ms;
    struct mr_http_reply reply;
};

static int ask(struct session *session, const char *method, const char *path)
{
    struct mr_http_request request = {
        .method = method,
        .url = mr_path_join(session->search->arena, session->url, path),
        .headers = {&session->header, 1},
        .timeout_ms = session->timeout_ms,
        .is_direct = true, /* a proxy would answer with its own machine's role */
    };
    return mr_source_ask(session->search, request, &session->reply);
}

static const char *first_line(const struct session *session)
{
    char *line = mr_arena_copy(session->search->arena, session->reply.body);
    line[strcspn(line, "\r\n")] = '\0';
    return line;
}

/* Away from EC2 the usual address is silent, or is another cloud's. Returns as a fetch does. */
static int open_session(struct session *session, bool is_expected)
{
    struct mr_credential_search *search = session->search;
    session->header = "x-aws-ec2-metadata-token-ttl-seconds:60";
    session->timeout_ms = is_expected ? MR_AGENT_TIMEOUT_MS : PROBE_TIMEOUT_MS;
    if (ask(session, "PUT", "latest/api/token") != 0) {
        search->may_be_passing &= is_expected || session->reply.status != 0;
        return search->may_be_passing ? -1 : 0;
    }
    session->header =
        mr_arena_format(search->arena, "x-aws-ec2-metadata-token:%s", first_line(session));
    session->timeout_ms = MR_AGENT_TIMEOUT_MS;
    return 1;
}

static int fetch(struct mr_credential_search *search)
{
    const char *disabled = mr_aws_variable("AWS_EC2_METADATA_DISABLED");
    struct session session = {search};
    bool is_named;
    if (disabled != NULL && strcasecmp(disabled, "true") == 0)
        return mr_source_absent(search, "AWS_EC2_METADATA_DISABLED is true");
    if (mr_instance_url(search->profile, &session.url, &is_named, search->error) != 0)
        return -1;
    int opened = open_session(&session, is_named || search->source != NULL);
    if (opened <= 0)
        return opened;
    if (ask(&session, "GET", ROLES) != 0)
        return session.reply.status == 404 ? mr_source_absent(search, "it has no role") : -1;
    const char *role = mr_s3_escape(search->arena, first_line(&session), "+=,@");
    if (ask(&session, "GET", mr_arena_format(search->arena, ROLES "%s", role)) != 0)
        return -1;
    return mr_source_take_json(search, session.reply.body, "Token", 0);
}

const struct mr_credential_source mr_instance_source = {"instance", fetch};
