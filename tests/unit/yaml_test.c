#include "common/config/yaml.h"

#include "tests/unit/unit.h"

static struct mr_node parse(const char *text)
{
    struct mr_node root;
    struct mr_error error;
    if (mr_yaml_parse(arena, "f.yaml", mr_slice_of(text), &root, &error) != 0)
        fail_msg("%s", error.message);
    return root;
}

static void assert_refused(const char *text, const char *place, const char *cause)
{
    struct mr_node root;
    struct mr_error error;
    assert_int_equal(mr_yaml_parse(arena, "f.yaml", mr_slice_of(text), &root, &error), -1);
    assert_int_equal(error.kind, MR_ERROR_USAGE);
    assert_true(mr_starts_with(error.message, place));
    assert_contains(error.message, cause);
}

TEST(values_stay_as_typed_and_remember_their_line)
{
    struct mr_node root = parse("# a comment\ncountry: no\nparams:\n  list: [010, 1.10]\n");
    assert_string_equal(mr_node_find(&root, "country")->text, "no");
    const struct mr_node *list = mr_node_find(mr_node_find(&root, "params"), "list");
    assert_string_equal(list->place, "f.yaml:4");
    assert_int_equal(list->children.count, 2);
    assert_string_equal(list->children.items[0].text, "010");
    assert_string_equal(list->children.items[1].text, "1.10");
}

TEST(an_empty_document_is_an_empty_map)
{
    struct mr_node root = parse("# nothing yet\n");
    assert_int_equal(root.kind, MR_NODE_MAP);
    assert_int_equal(root.children.count, 0);
}

TEST(each_fault_is_refused_with_its_line)
{
    assert_refused("a: 1\nb: 2\na: 3\n", "f.yaml:3:", "twice");
    assert_refused("a: &x 1\nb: *x\n", "f.yaml:1:", "anchors");
    assert_refused("a: 1\nb: *x\n", "f.yaml:2:", "alias");
    assert_refused("a: 1\nb: ! x\n", "f.yaml:2:", "tags");
    assert_refused("a: 1\n---\nb: 2\n", "f.yaml:2:", "second document");
    assert_refused("- a\n", "f.yaml:1:", "key: value");
    assert_refused("a:\n\tb: 1\n", "f.yaml:2:", "spaces");
    assert_refused("a: 1\nb: \xff\n", "f.yaml:2:", "UTF-8");
    assert_refused("a: \"x\\0y\"\n", "f.yaml:1:", "NUL");
    assert_refused("[a]: 1\n", "f.yaml:1:", "key");
}

TEST(depth_is_limited)
{
    struct mr_node root = parse("a: [[[[[[[[[x]]]]]]]]]");
    assert_int_equal(root.children.count, 1);
    assert_refused("a: [[[[[[[[[[x]]]]]]]]]]", "f.yaml:1:", "limit of 10");
}

TEST(an_overlay_merges_maps_and_replaces_the_rest)
{
    struct mr_node lower = parse("params: {n: 1, by: x}\ninput: [a, b]\n");
    struct mr_node upper = parse("params: {n: 2}\ninput: [c]\n");
    mr_node_overlay(arena, &lower, &upper);
    assert_string_equal(mr_node_find(mr_node_find(&lower, "params"), "n")->text, "2");
    assert_string_equal(mr_node_find(mr_node_find(&lower, "params"), "by")->text, "x");
    assert_int_equal(mr_node_find(&lower, "input")->children.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(values_stay_as_typed_and_remember_their_line), CASE(an_empty_document_is_an_empty_map),
        CASE(each_fault_is_refused_with_its_line),          CASE(depth_is_limited),
        CASE(an_overlay_merges_maps_and_replaces_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
