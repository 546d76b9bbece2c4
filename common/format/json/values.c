#include "common/format/json/values.h"

#include "common/column/nested.h"
#include "common/format/inference.h"

static mr_value_kind kind_of_string(const struct mr_layout *layout, struct mr_slice text,
                                    struct mr_finding *finding)
{
    struct mr_inferred inferred = mr_infer(layout, 0, text);
    finding->has_offsets |= inferred.moment.has_offset;
    switch (inferred.kind) {
    case MR_TYPE_NULL:
        return MR_KIND_NO_VALUE;
    case MR_TYPE_NUMBER:
    case MR_TYPE_DOUBLE:
        mr_finding_add_currency(finding, inferred.amount.currency);
        return MR_KIND_CODE;
    case MR_TYPE_BOOLEAN:
        return MR_TYPE_TEXT;
    default:
        return inferred.kind;
    }
}

void mr_json_survey_value(struct mr_findings *findings, struct mr_finding *finding,
                          const struct mr_layout *layout, struct mr_slice json,
                          struct mr_text_pool *pool)
{
    if (mr_json_is_no_value(layout, json))
        return;
    if (json.data[0] == '"') {
        struct mr_slice text = mr_json_unquote(json, pool);
        mr_finding_count(findings, finding, kind_of_string(layout, text, finding), text);
        return;
    }
    if (json.data[0] != '[' && json.data[0] != '{') {
        mr_survey_cell(findings, finding, layout, 0, mr_json_bare_cell(layout, json, pool));
        return;
    }
    struct mr_json_cursor cursor = mr_json_open(json);
    mr_finding_count(findings, finding, cursor.is_object ? MR_TYPE_STRUCT : MR_TYPE_LIST, json);
    for (struct mr_slice key, value; mr_json_next(&cursor, &key, &value);) {
        struct mr_finding *part;
        if (cursor.is_object) {
            key = mr_json_unquote(key, pool);
            part = mr_finding_field(findings, finding,
                                    (struct mr_slice){key.data, strnlen(key.data, key.size)});
            mr_finding_meet(finding, part);
        } else {
            part = mr_finding_part(findings, &finding->item);
        }
        mr_json_survey_value(findings, part, layout, value, pool);
    }
}
