/* The role of an ECS task or of an EKS pod, from the agent on its host. */
#include "common/storage/s3/credentials/addresses.h"
#include "common/storage/s3/credentials/source.h"

static int authorize(struct mr_credential_search *search, mr_texts *headers)
{
    const char *path = mr_aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"),
               *token = mr_aws_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    if (path != NULL && mr_source_load_token(search, path, &token) != 0)
        return -1;
    if (token == NULL)
        return 0;
    if (strpbrk(token, "\r\n") != NULL)
        return mr_fail(search->error, MR_ERROR_USAGE, "the authorization token holds a line break");
    *MR_PUSH(search->arena, *headers) = mr_arena_format(search->arena, "authorization:%s", token);
    return 0;
}

static int fetch(struct mr_credential_search *search)
{
    struct mr_http_request request = {.method = "GET", .timeout_ms = MR_AGENT_TIMEOUT_MS};
    struct mr_http_reply reply;
    if (mr_container_url(search->arena, &request.url, search->error) != 0)
        return -1;
    if (request.url == NULL)
        return mr_source_absent(search,
                                "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI and _FULL_URI are not set");
    request.is_direct = mr_starts_with(request.url, "http://"); /* so it is on this machine */
    if (authorize(search, &request.headers) != 0 || mr_source_ask(search, request, &reply) != 0)
        return -1;
    return mr_source_take_json(search, reply.body, "Token", 0);
}

const struct mr_credential_source mr_container_source = {"container", fetch};
