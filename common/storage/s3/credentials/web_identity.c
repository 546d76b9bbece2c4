/* A role that STS gives in exchange for an OpenID token, as Kubernetes mounts one in a pod. */
#include "common/storage/s3/credentials/addresses.h"
#include "common/storage/s3/credentials/source.h"
#include "common/storage/s3/signature.h"
#include "common/storage/s3/xml.h"

enum { TIMEOUT_MS = 20000 };

static int compose_form(struct mr_credential_search *search, const char *token_path,
                        const char **form)
{
    struct mr_arena *arena = search->arena;
    const char *token, *role = mr_profile_setting(search->profile, "AWS_ROLE_ARN", "role_arn");
    const char *session =
        mr_profile_setting(search->profile, "AWS_ROLE_SESSION_NAME", "role_session_name");
    if (role == NULL)
        return mr_fail(search->error, MR_ERROR_USAGE,
                       "there is a token file, but no AWS_ROLE_ARN and no role_arn in the profile");
    if (mr_source_load_token(search, token_path, &token) != 0)
        return -1;
    *form = mr_arena_format(arena,
                            "Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn=%s"
                            "&RoleSessionName=%s&WebIdentityToken=%s",
                            mr_s3_escape(arena, role, ""),
                            mr_s3_escape(arena, session != NULL ? session : "minimr", ""),
                            mr_s3_escape(arena, token, ""));
    return 0;
}

/* Adds only the code: the server's own words can quote the token. */
static int explain(struct mr_credential_search *search, const struct mr_xml *document)
{
    const char *code = mr_xml_text(mr_xml_next(document, "Error", NULL), "Code");
    if (code[0] != '\0')
        mr_error_append(search->error, " %s", MR_SHOW(mr_slice_of(code)));
    search->may_be_passing |=
        strcmp(code, "Throttling") == 0 || strcmp(code, "IDPCommunicationError") == 0;
    return mr_fail_within(search->error, "STS");
}

static int fetch(struct mr_credential_search *search)
{
    const char *token_path = mr_profile_setting(search->profile, "AWS_WEB_IDENTITY_TOKEN_FILE",
                                                "web_identity_token_file");
    const char *form, *type = "content-type:application/x-www-form-urlencoded";
    struct mr_http_request request = {
        .method = "POST", .headers = {&type, 1}, .timeout_ms = TIMEOUT_MS};
    struct mr_http_reply reply;
    if (token_path == NULL)
        return mr_source_absent(search, "AWS_WEB_IDENTITY_TOKEN_FILE is not set");
    if (mr_sts_url(search->arena, search->profile, &request.url, search->error) != 0 ||
        compose_form(search, token_path, &form) != 0)
        return -1;
    request.body = (struct mr_http_body){.bytes = form, .size = strlen(form)};
    int result = mr_source_ask(search, request, &reply);
    const struct mr_xml *document = mr_xml_parse(search->arena, reply.body);
    if (result != 0)
        return explain(search, document);
    const struct mr_xml *given = mr_xml_next(
        mr_xml_next(document, "AssumeRoleWithWebIdentityResult", NULL), "Credentials", NULL);
    return mr_source_take(search, mr_xml_text(given, "AccessKeyId"),
                          mr_xml_text(given, "SecretAccessKey"), mr_xml_text(given, "SessionToken"),
                          mr_xml_text(given, "Expiration"));
}

const struct mr_credential_source mr_web_identity_source = {"web identity", fetch};
