#include "jobs/stream/properties.h"

#include "common/base/slice.h"

static const struct mr_property followed[] = {
    {"mapreduce.job.name", "mapred.job.name"},
    {"mapreduce.job.maps", "mapred.map.tasks"},
    {"mapreduce.job.reduces", "mapred.reduce.tasks"},
    {"mapreduce.job.cache.files", "mapred.cache.files"},
    {"mapreduce.job.cache.archives", "mapred.cache.archives"},
    {"mapreduce.job.output.key.comparator.class", "mapred.output.key.comparator.class"},
    {"mapreduce.task.timeout", "mapred.task.timeout"},
    {"mapreduce.map.maxattempts", "mapred.map.max.attempts"},
    {"mapreduce.reduce.maxattempts", "mapred.reduce.max.attempts"},
    {"mapreduce.map.speculative", "mapred.map.tasks.speculative.execution", true},
    {"mapreduce.reduce.speculative", "mapred.reduce.tasks.speculative.execution", true},
    {"mapreduce.map.output.key.field.separator", "map.output.key.field.separator"},
    {"mapreduce.partition.keypartitioner.options", "mapred.text.key.partitioner.options"},
    {"mapreduce.partition.keycomparator.options", "mapred.text.key.comparator.options"},
    {"mapreduce.input.fileinputformat.split.minsize", "mapred.min.split.size"},
    {"mapreduce.input.fileinputformat.input.dir.recursive", "mapred.input.dir.recursive", true},
    {"mapreduce.input.lineinputformat.linespermap", "mapred.line.input.format.linespermap"},
    {"mapreduce.input.keyvaluelinerecordreader.key.value.separator",
     "key.value.separator.in.input.line"},
    {"mapreduce.output.textoutputformat.separator", "mapred.textoutputformat.separator"},
    {"mapreduce.output.fileoutputformat.compress", "mapred.output.compress", true},
    {"mapreduce.output.fileoutputformat.compress.codec", "mapred.output.compression.codec"},
    {"mapreduce.output.lazyoutputformat.outputformat"},
    {"mapred.partitioner.class", "mapreduce.job.partitioner.class"},
    {"mapred.input.format.class"},
    {"mapred.output.format.class"},
    {"num.key.fields.for.partition"},
    {"stream.addenvironment"},
    {"stream.jobconf.truncate.limit"},
    {"stream.map.input"},
    {"stream.map.input.field.separator"},
    {"stream.map.input.ignoreKey", NULL, true},
    {"stream.map.output"},
    {"stream.map.output.field.separator"},
    {"stream.non.zero.exit.is.failure", NULL, true},
    {"stream.num.map.output.key.fields"},
    {"stream.num.reduce.output.key.fields"},
    {"stream.reduce.input"},
    {"stream.reduce.input.field.separator"},
    {"stream.reduce.output"},
    {"stream.reduce.output.field.separator"},
    {"stream.stderr.reporter.prefix"},
};

const struct mr_property *mr_property_find(const char *name)
{
    for (const struct mr_property *row = followed; row < followed + MR_COUNT(followed); row++)
        if (strcmp(row->name, name) == 0 ||
            (row->old_name != NULL && strcmp(row->old_name, name) == 0))
            return row;
    return NULL;
}

bool mr_property_is_secret(const char *name)
{
    return mr_property_find(name) == NULL || strcmp(name, "stream.addenvironment") == 0;
}
