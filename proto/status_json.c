#include "proto/status_json.h"

json_t *mr_status_to_json(const struct mr_status *status)
{
    json_t *json = mr_schema_to_json(&mr_status_schema, status), *counters = json_object();
    MR_EACH(counter, status->counters)
        json_object_set_new(counters, counter->name, json_integer((json_int_t)counter->value));
    json_object_set_new(json, "counters", counters);
    return json;
}

json_t *mr_listed_job_to_json(const struct mr_job_list *list, const struct mr_status *status)
{
    json_t *json = mr_status_to_json(status);
    json_object_set_new(json, "duration_ms",
                        json_integer((json_int_t)mr_status_duration_ms(status, list->now_ms)));
    return json;
}
