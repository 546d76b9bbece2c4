#include "proto/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#define SUITE_NAME "TLS_AES_128_GCM_SHA256"
/* As strong as the suite, and allowed everywhere. Left to a host's settings, the group may be one
 * that makes each handshake cost twenty times as much. */
#define GROUP_NAME "P-256"
static const unsigned char suite_id[] = {0x13, 0x01};
static const unsigned char identity[] = "minimr";

enum { RECORD_BYTES = 16384, RECORD_OVERHEAD = 22 };

struct mr_tls_context {
    SSL_CTX *context;
    struct mr_secret secret;
};

struct mr_tls {
    SSL *ssl;
    struct mr_slice incoming; /* borrowed for the length of mr_tls_receive */
    struct mr_buffer outgoing;
    bool is_established;
};

/* OpenSSL's own memory BIO would copy every byte again, and keep the room of its largest message
 * for as long as the connection lives. */
static int read_incoming(BIO *bio, char *into, size_t room, size_t *size)
{
    struct mr_tls *tls = BIO_get_data(bio);
    *size = MR_MIN(room, tls->incoming.size);
    BIO_clear_retry_flags(bio);
    if (*size == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(into, tls->incoming.data, *size);
    tls->incoming = mr_slice_from(tls->incoming, *size);
    return 1;
}

static int write_outgoing(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    struct mr_tls *tls = BIO_get_data(bio);
    mr_buffer_append(&tls->outgoing, (struct mr_slice){bytes, size});
    *written = size;
    return 1;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    return command == BIO_CTRL_FLUSH;
}

/* Never freed: a connection may be closed after its context has gone. */
static BIO_METHOD *transport;

static bool describe_transport(void)
{
    if (transport != NULL)
        return true;
    BIO_METHOD *method = transport = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "buffers");
    return method != NULL && BIO_meth_set_read_ex(method, read_incoming) &&
           BIO_meth_set_write_ex(method, write_outgoing) && BIO_meth_set_ctrl(method, control);
}

static const char *last_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    return reason != NULL ? reason : "the peer ended the session";
}

static SSL_SESSION *keyed_session(SSL *ssl)
{
    const struct mr_tls_context *context = SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl));
    const SSL_CIPHER *cipher = SSL_CIPHER_find(ssl, suite_id);
    SSL_SESSION *session = SSL_SESSION_new();
    if (session != NULL && cipher != NULL &&
        SSL_SESSION_set1_master_key(session, context->secret.bytes, sizeof context->secret.bytes) &&
        SSL_SESSION_set_cipher(session, cipher) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION))
        return session;
    SSL_SESSION_free(session);
    return NULL;
}

static int offer_key(SSL *ssl, const EVP_MD *digest, const unsigned char **id, size_t *id_size,
                     SSL_SESSION **session)
{
    *id = identity;
    *id_size = sizeof identity - 1;
    return (*session = keyed_session(ssl)) != NULL;
}

static int find_key(SSL *ssl, const unsigned char *id, size_t id_size, SSL_SESSION **session)
{
    return (*session = keyed_session(ssl)) != NULL;
}

static void release_context(void *object)
{
    struct mr_tls_context *context = object;
    SSL_CTX_free(context->context);
    OPENSSL_cleanse(&context->secret, sizeof context->secret);
}

int mr_tls_context_open(struct mr_arena *arena, const char *key_path,
                        struct mr_tls_context **context, struct mr_error *error)
{
    struct mr_tls_context *made = *context = MR_NEW(arena, struct mr_tls_context);
    mr_arena_defer(arena, release_context, made);
    if (mr_secret_load(key_path, &made->secret, error) != 0)
        return -1;
    /* A small job would wait for each of its processes to take the library apart at exit. */
    if (!OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL))
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot set up TLS: %s", last_reason());
    SSL_CTX *ssl = made->context = SSL_CTX_new(TLS_method());
    if (ssl == NULL || !SSL_CTX_set_min_proto_version(ssl, TLS1_3_VERSION) ||
        !SSL_CTX_set_ciphersuites(ssl, SUITE_NAME) || !SSL_CTX_set1_groups_list(ssl, GROUP_NAME) ||
        !SSL_CTX_set_num_tickets(ssl, 0) || !SSL_CTX_set_app_data(ssl, made) ||
        !describe_transport())
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot set up TLS: %s", last_reason());
    SSL_CTX_set_mode(ssl, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_psk_use_session_callback(ssl, offer_key);
    SSL_CTX_set_psk_find_session_callback(ssl, find_key);
    return 0;
}

int mr_tls_open(struct mr_tls_context *context, bool is_server, struct mr_tls **tls,
                struct mr_error *error)
{
    SSL *ssl = SSL_new(context->context);
    BIO *bio = BIO_new(transport);
    if (ssl == NULL || bio == NULL) {
        SSL_free(ssl);
        BIO_free(bio);
        return mr_fail(error, MR_ERROR_SYSTEM, "cannot start TLS: %s", last_reason());
    }
    SSL_set_bio(ssl, bio, bio);
    if (is_server) {
        SSL_set_accept_state(ssl);
    } else {
        SSL_set_connect_state(ssl);
        SSL_set_verify(ssl, SSL_VERIFY_PEER,
                       NULL); /* we trust no certificate, so only the key passes */
    }
    *tls = mr_allocate(1, sizeof **tls);
    (*tls)->ssl = ssl;
    BIO_set_data(bio, *tls);
    return 0;
}

void mr_tls_free(struct mr_tls *tls)
{
    if (tls == NULL)
        return;
    SSL_free(tls->ssl);
    mr_buffer_free(&tls->outgoing);
    free(tls);
}

static int refuse_peer(struct mr_error *error)
{
    int reason = ERR_GET_REASON(ERR_peek_last_error());
    if (reason == SSL_R_BINDER_DOES_NOT_VERIFY || reason == SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER ||
        reason == SSL_R_TLSV1_ALERT_DECRYPT_ERROR)
        return mr_fail(error, MR_ERROR_REFUSED,
                       "key refused: the two sides have different cluster keys; every host needs a "
                       "copy of the master's key file");
    return mr_fail(error, MR_ERROR_REFUSED,
                   "refused: the peer does not have the cluster key, or is not minimr (%s)",
                   last_reason());
}

static int shake_hands(struct mr_tls *tls, struct mr_error *error)
{
    int status = SSL_do_handshake(tls->ssl);
    tls->is_established = status == 1 && SSL_session_reused(tls->ssl);
    if (tls->is_established || SSL_get_error(tls->ssl, status) == SSL_ERROR_WANT_READ)
        return 0;
    return refuse_peer(error);
}

int mr_tls_receive(struct mr_tls *tls, struct mr_slice received, struct mr_buffer *plain,
                   struct mr_error *error)
{
    ERR_clear_error();
    tls->incoming = received;
    if (!tls->is_established && shake_hands(tls, error) != 0)
        return -1;
    while (tls->is_established) {
        int size = SSL_read(tls->ssl, mr_buffer_reserve(plain, RECORD_BYTES), RECORD_BYTES);
        if (size <= 0 && SSL_get_error(tls->ssl, size) == SSL_ERROR_WANT_READ)
            break;
        if (size <= 0)
            return mr_fail(error, MR_ERROR_NETWORK, "TLS failed: %s", last_reason());
        plain->size += (size_t)size;
    }
    return 0;
}

bool mr_tls_is_established(const struct mr_tls *tls)
{
    return tls->is_established;
}

int mr_tls_send(struct mr_tls *tls, struct mr_slice plain, struct mr_error *error)
{
    ERR_clear_error();
    mr_buffer_reserve(&tls->outgoing,
                      plain.size + (plain.size / RECORD_BYTES + 1) * RECORD_OVERHEAD);
    if (SSL_write(tls->ssl, plain.data, (int)plain.size) != (int)plain.size)
        return mr_fail(error, MR_ERROR_NETWORK, "TLS failed: %s", last_reason());
    return 0;
}

struct mr_buffer mr_tls_take_outgoing(struct mr_tls *tls)
{
    struct mr_buffer outgoing = tls->outgoing;
    tls->outgoing = (struct mr_buffer){0};
    return outgoing;
}
