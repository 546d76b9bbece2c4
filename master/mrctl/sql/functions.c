#include "common/expression/function.h"
#include "jobs/operators/window/function.h"
#include "master/mrctl/sql/sql.h"

/* `others` are its other names, with commas or spaces between. */
static void print_function(const char *usage, const char *help, const char *others)
{
    printf("  %-30s %s", usage, help);
    for (const char *before = " Also: "; others != NULL && *others != '\0'; before = ", ") {
        int size = (int)strcspn(others, ", ");
        printf("%s%.*s", before, size, others);
        others += size + (others[size] != '\0');
    }
    printf("\n");
}

void mr_print_sql_functions(void)
{
    printf("\naggregates, which take DISTINCT, FILTER (WHERE ...) and OVER (...):\n");
    for (size_t i = 0; i < mr_aggregate_function_count; i++)
        print_function(mr_aggregate_functions[i].usage, mr_aggregate_functions[i].help,
                       mr_aggregate_functions[i].aliases);
    printf("\nwindow functions:\n");
    for (size_t i = 0; i < mr_window_function_count; i++)
        print_function(mr_window_functions[i].usage, mr_window_functions[i].help, NULL);
    printf("\nrows:\n");
    print_function("unnest(list)", "A row for each item; in FROM too.", NULL);
    print_function("grouping(key, ...)", "A bit for each key that the group's set leaves out.",
                   NULL);
    print_function("read_csv(path, option = value)",
                   "In FROM: files, read with the format options, and types = {'zip': 'text'}.",
                   "read_json,read_parquet,read_xlsx");
    print_function("range(start, stop, step)", "In FROM: numbers or times before the stop.", NULL);
    print_function("generate_series(start, stop, step)", "The same, with the stop.", NULL);
    for (const struct mr_function_group *const *group = mr_function_groups; *group != NULL;
         group++) {
        printf("\n%s:\n", (*group)->title);
        for (size_t i = 0; i < (*group)->count; i++) {
            const struct mr_function *function = &(*group)->functions[i];
            const char *comma = strchr(function->names, ',');
            if (function->help != NULL)
                print_function(function->usage, function->help, comma != NULL ? comma + 1 : NULL);
        }
    }
}
