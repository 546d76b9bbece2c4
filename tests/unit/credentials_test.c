/* What no server of the tests can show: the usual addresses, which are only compared as text, and
 * renewals over hours of a clock that the test moves. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/storage/s3/account.h"
#include "common/storage/s3/credentials/addresses.h"
#include "tests/unit/unit.h"

enum { MINUTE = 60, HOUR = 3600 };

static struct mr_error error;
static time_t now = 1900000000;
static const char *folder;

/* Stands in for the C library's. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_REALTIME)
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){now};
    return 0;
}

static void forget_variables(void)
{
    const char *report_form = getenv("CMOCKA_MESSAGE_OUTPUT"); /* it is read for each case */
    report_form = mr_arena_text(arena, report_form != NULL ? report_form : "STDOUT");
    assert_int_equal(clearenv(), 0);
    assert_int_equal(setenv("CMOCKA_MESSAGE_OUTPUT", report_form, true), 0);
    assert_int_equal(setenv("AWS_EC2_METADATA_DISABLED", "true", true), 0);
    assert_int_equal(setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", true), 0);
}

static const char *container_url(const char *variable, const char *value)
{
    const char *url;
    forget_variables();
    assert_int_equal(setenv(variable, value, true), 0);
    return mr_container_url(arena, &url, &error) == 0 ? url : "refused";
}

TEST(a_containers_keys_never_cross_a_network_in_the_clear)
{
    static const char *const taken[] = {
        "http://127.0.0.1:81/x",    "http://127.9.9.9",          "http://localhost:81?x",
        "http://[::1]/x",           "http://[fd00:ec2::23]:80/", "http://169.254.170.23/v1",
        "https://agent.example/v1",
    };
    static const char *const refused[] = {
        "http://agent.example/",
        "http://10.0.0.1/",
        "http://127.0.0.1.example/",
        "http://127.0.0.1@agent.example/",
        "http://localhost:1@a.example",
        "file:///keys",
        "127.0.0.1/x",
    };
    const char *full = "AWS_CONTAINER_CREDENTIALS_FULL_URI",
               *relative = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
    for (size_t i = 0; i < MR_COUNT(taken); i++)
        assert_string_equal(container_url(full, taken[i]), taken[i]);
    for (size_t i = 0; i < MR_COUNT(refused); i++)
        assert_string_equal(container_url(full, refused[i]), "refused");
    assert_string_equal(container_url(relative, "/v2/a"), "http://169.254.170.2/v2/a");
    assert_string_equal(container_url(relative, ".example/a"), "refused");
}

TEST(the_usual_addresses_are_amazons)
{
    const struct mr_profile none = {0};
    const char *url;
    bool is_named;
    forget_variables();
    assert_int_equal(mr_sts_url(arena, &none, &url, &error), 0);
    assert_string_equal(url, "https://sts.us-east-1.amazonaws.com");
    assert_int_equal(setenv("AWS_REGION", "cn-north-1", true), 0);
    assert_int_equal(mr_sts_url(arena, &none, &url, &error), 0);
    assert_string_equal(url, "https://sts.cn-north-1.amazonaws.com.cn");
    assert_int_equal(mr_instance_url(&none, &url, &is_named, &error), 0);
    assert_string_equal(url, "http://169.254.169.254");
    assert_false(is_named);
    assert_int_equal(setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "IPv6", true), 0);
    assert_int_equal(mr_instance_url(&none, &url, &is_named, &error), 0);
    assert_string_equal(url, "http://[fd00:ec2::254]");
}

static void save(const char *name, const char *text)
{
    assert_int_equal(mr_file_save(mr_path_join(arena, folder, name), mr_slice_of(text), &error), 0);
}

/* What the credential_process is to print from now on. */
static void offer(const char *key_id, time_t lifetime)
{
    save("answer",
         mr_arena_format(arena,
                         "{\"Version\": 1, \"AccessKeyId\": \"%s\", "
                         "\"SecretAccessKey\": \"s\", \"Expiration\": \"%s\"}",
                         key_id, mr_timestamp_of((uint64_t)(now + lifetime) * 1000).text));
}

static const char *key_after(time_t seconds)
{
    struct mr_s3_account account;
    now += seconds;
    return mr_s3_account_read(arena, BYTES("b"), &account, &error) == 0 ? account.key_id : "none";
}

TEST(credentials_are_renewed_before_their_end_and_outlast_a_source_that_is_down)
{
    const char *prefix = mr_path_join(arena, mr_temporary_folder(), "credentials-");
    assert_int_equal(mr_folder_create_unique(arena, prefix, &folder, &error), 0);
    forget_variables();
    assert_int_equal(setenv("AWS_CONFIG_FILE", mr_path_join(arena, folder, "config"), true), 0);
    save("config",
         mr_arena_format(arena, "[default]\ncredential_process = cat '%s/answer'", folder));

    offer("first", HOUR);
    assert_string_equal(key_after(0), "first");
    offer("second", 2L * HOUR);
    assert_string_equal(key_after(55L * MINUTE - 1), "first");
    assert_string_equal(key_after(1), "second");

    save("answer", "down");
    assert_string_equal(key_after(HOUR), "second"); /* it has 5 minutes left */
    offer("third", HOUR);
    assert_string_equal(key_after(2L * MINUTE), "second");
    assert_string_equal(key_after(MINUTE), "third");

    save("answer", "down");
    assert_string_equal(key_after(HOUR), "none");
    assert_contains(error.message, "credentials from credential_process");

    offer("stale", -HOUR); /* S3 is to judge it, and meanwhile the source is left in peace */
    assert_string_equal(key_after(0), "stale");
    offer("fourth", HOUR);
    assert_string_equal(key_after(9), "stale");
    assert_string_equal(key_after(1), "fourth");
    assert_int_equal(mr_path_remove(folder, &error), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_containers_keys_never_cross_a_network_in_the_clear),
        CASE(the_usual_addresses_are_amazons),
        CASE(credentials_are_renewed_before_their_end_and_outlast_a_source_that_is_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
