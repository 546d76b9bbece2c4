#include "jobs/sql/task/program.h"

void mr_code_writing(struct mr_coder *coder, struct mr_writing *writing)
{
    MR_CODE(coder, writing->form);
    mr_code_texts(coder, &writing->partitioned_by);
    mr_code_bytes(coder, &writing->measure);
}

void mr_code_program(struct mr_coder *coder, struct mr_program *program)
{
    struct mr_output *output = &program->output;
    mr_code_relation(coder, &program->relation);
    MR_CODE(coder, output->kind);
    MR_CODE(coder, output->exchange);
    mr_code_ids(coder, &output->keys);
    mr_code_sort_keys(coder, &output->order);
    mr_code_slices(coder, &output->boundaries);
    MR_CODE(coder, output->sample_size);
    MR_CODE(coder, output->filter_size);
    mr_code_columns(coder, &output->columns);
    mr_code_writing(coder, &output->writing);
    MR_CODE(coder, output->takes_census);
    MR_CODE(coder, program->has_guessed_types);
    MR_CODE(coder, program->may_read_too_far);
}

void mr_code_source_uses(struct mr_coder *coder, mr_source_uses *uses)
{
    MR_CODE_LENGTH(coder, *uses);
    MR_EACH(use, *uses) {
        MR_CODE(coder, use->source);
        MR_CODE(coder, use->first_file);
        MR_CODE(coder, use->file_count);
    }
}
