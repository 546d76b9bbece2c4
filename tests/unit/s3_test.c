/* Where requests would go on the real stores, and in what pieces. None is sent. */
#include "common/storage/s3/route.h"
#include "common/storage/s3/upload.h"
#include "tests/unit/unit.h"

static struct mr_s3_route first_route(const struct mr_s3_bucket *bucket)
{
    struct mr_s3_route route;
    struct mr_error error;
    assert_int_equal(mr_s3_route_first(bucket, &route, &error), 0);
    return route;
}

static void assert_url(struct mr_s3_bucket bucket, const char *url)
{
    struct mr_s3_route route = first_route(&bucket);
    assert_string_equal(mr_s3_route_url(arena, &bucket, &route), url);
}

TEST(amazon_gets_the_bucket_in_the_host_if_its_certificate_covers_that)
{
    assert_url((struct mr_s3_bucket){"b", NULL, "eu-west-1"},
               "https://b.s3.eu-west-1.amazonaws.com/");
    assert_url((struct mr_s3_bucket){"b", NULL, "cn-north-1"},
               "https://b.s3.cn-north-1.amazonaws.com.cn/");
    assert_url((struct mr_s3_bucket){"a.b", NULL, "eu-west-1"},
               "https://s3.eu-west-1.amazonaws.com/a.b");
    assert_url((struct mr_s3_bucket){"Old_B", NULL, "us-east-1"},
               "https://s3.us-east-1.amazonaws.com/Old_B");
}

TEST(oss_and_cos_get_the_bucket_in_the_host)
{
    static const char *const hosts[] = {
        "s3.oss-cn-hangzhou.aliyuncs.com",
        "oss-cn-hangzhou-internal.aliyuncs.com",
        "cos.ap-guangzhou.myqcloud.com:443",
        "cos-internal.ap-beijing.tencentcos.cn",
    };
    for (size_t i = 0; i < MR_COUNT(hosts); i++)
        assert_url(
            (struct mr_s3_bucket){"b-125", mr_arena_format(arena, "https://%s", hosts[i]), "r"},
            mr_arena_format(arena, "https://b-125.%s/", hosts[i]));
}

TEST(any_other_endpoint_gets_the_bucket_in_the_path)
{
    static const char *const endpoints[] = {
        "https://0a1b.r2.cloudflarestorage.com",
        "https://minio.example.com",
        "https://example.com/behind/a/proxy",
        "http://minio:9000",
        "http://localhost:9000",
        "http://10.0.0.5:9000",
        "http://[::1]:9000",
        "https://minio-1.eu-west-1.elb.amazonaws.com",
        "https://nlb-1.cn-hangzhou.nlb.aliyuncs.com",
    };
    for (size_t i = 0; i < MR_COUNT(endpoints); i++)
        assert_url((struct mr_s3_bucket){"b", endpoints[i], "r"},
                   mr_arena_format(arena, "%s/b", endpoints[i]));
}

TEST(the_setting_beats_the_guess)
{
    assert_url((struct mr_s3_bucket){"b", NULL, "eu-west-1", MR_S3_PATH},
               "https://s3.eu-west-1.amazonaws.com/b");
    assert_url((struct mr_s3_bucket){"a.b", "https://example.com/", "r", MR_S3_VIRTUAL},
               "https://a.b.example.com/");
    assert_url((struct mr_s3_bucket){"b", "http://localhost:9000", "r", MR_S3_VIRTUAL},
               "http://b.localhost:9000/");
}

/* The address and region that follow a refusal, or "stays". */
static const char *after(const char *endpoint, long status, const char *region,
                         const char *location)
{
    struct mr_s3_bucket bucket = {"b", endpoint, "us-east-1"};
    struct mr_s3_route route = first_route(&bucket);
    if (!mr_s3_route_follow(&bucket, &(struct mr_s3_refusal){status, "", region, location}, &route))
        return "stays";
    return mr_arena_format(arena, "%s %s", mr_s3_route_url(arena, &bucket, &route), route.region);
}

TEST(amazon_moves_a_bucket_to_the_host_of_its_region)
{
    const char *moved = "https://b.s3.eu-west-1.amazonaws.com/ eu-west-1";
    assert_string_equal(after(NULL, 301, "eu-west-1", ""), moved);
    assert_string_equal(after(NULL, 400, "eu-west-1", ""), moved);
    assert_string_equal(after(NULL, 307, "", "https://b.s3-eu-west-1.amazonaws.com/k?x"), moved);
    assert_string_equal(after("https://s3.amazonaws.com", 301, "eu-west-1", ""),
                        "https://s3.eu-west-1.amazonaws.com/b eu-west-1");
    assert_string_equal(after(NULL, 400, "us-east-1", ""), "stays");
    assert_string_equal(after(NULL, 403, "eu-west-1", ""), "stays");
}

TEST(a_chosen_endpoint_is_kept_and_only_the_signature_moves)
{
    assert_string_equal(after("https://s3-fips.us-east-1.amazonaws.com", 301, "us-west-2", ""),
                        "https://s3-fips.us-east-1.amazonaws.com/b us-west-2");
    assert_string_equal(after("http://minio:9000", 400, "rack_2", ""),
                        "http://minio:9000/b rack_2");
}

TEST(a_redirect_is_followed_only_within_the_store)
{
    static const char *const foreign[] = {
        "http://eu.s3.example.com/b/k",
        "https://eu.s3.example.com:8443/b/k",
        "https://example.com/b/k",
        "https://others3.example.com/b/k",
        "https://s3.example.com.example.org/b/k",
        "https://example.org#.s3.example.com/b/k",
        "https://example.org/.s3.example.com",
        "https://s3.example.com@example.org/b/k",
        "https://b.ec2-1-2-3-4.eu-west-1.compute.amazonaws.com/k",
        "https://b.s3.eu-west-1.amazonaws.com.example.org/k",
        "https://other.s3.eu-west-1.amazonaws.com/k",
        "/b/k",
        "https://",
    };
    const char *endpoint = "https://s3.example.com";
    assert_string_equal(after(endpoint, 307, "", "https://eu.s3.example.com/b/k"),
                        "https://eu.s3.example.com/b us-east-1");
    for (size_t i = 0; i < MR_COUNT(foreign); i++) {
        assert_string_equal(after(endpoint, 307, "", foreign[i]), "stays");
        assert_string_equal(after(NULL, 307, "", foreign[i]), "stays");
    }
    assert_string_equal(after(NULL, 301, "example.org/", ""), "stays");
    assert_string_equal(after(NULL, 301, "s3", ""), "stays");
    assert_string_equal(after(endpoint, 400, "two words", ""), "stays");
}

TEST(pieces_are_equal_for_109_gib_and_reach_9_tib_within_the_limits_of_s3)
{
    const uint64_t gib = (uint64_t)1 << 30;
    uint64_t total = 0, equal = 0;
    for (uint64_t number = 1; number <= 10000; number++) {
        uint64_t size = mr_s3_piece_size(number);
        assert_in_range(size, 5 * MR_MIB, 5 * gib);
        if (equal == total && size == mr_s3_piece_size(1))
            equal += size;
        total += size;
    }
    assert_int_equal(equal / gib, 109);
    assert_int_equal(total / gib / 1024, 9);
    assert_int_equal(mr_s3_piece_size(10001), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(amazon_gets_the_bucket_in_the_host_if_its_certificate_covers_that),
        CASE(oss_and_cos_get_the_bucket_in_the_host),
        CASE(any_other_endpoint_gets_the_bucket_in_the_path),
        CASE(the_setting_beats_the_guess),
        CASE(amazon_moves_a_bucket_to_the_host_of_its_region),
        CASE(a_chosen_endpoint_is_kept_and_only_the_signature_moves),
        CASE(a_redirect_is_followed_only_within_the_store),
        CASE(pieces_are_equal_for_109_gib_and_reach_9_tib_within_the_limits_of_s3),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
