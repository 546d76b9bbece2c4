jobs_sources = files(
  'examples/top_amounts.c',
  'job.c',
  'lines/grep.c',
  'lines/wordcount.c',
  'operators/relation.c',
  'registry.c',
  'stream/aggregator.c',
  'stream/archive.c',
  'stream/combiner.c',
  'stream/diagnosis.c',
  'stream/dialect.c',
  'stream/environment.c',
  'stream/input.c',
  'stream/java_text.c',
  'stream/keeper.c',
  'stream/key_fields.c',
  'stream/properties.c',
  'stream/records.c',
  'stream/reporter.c',
  'stream/script.c',
  'stream/stream.c',
  'stream/workplace.c',
  'table/aggregate.c',
  'table/join.c',
  'table/label.c',
  'table/measure.c',
  'table/order_topn.c',
  'table/sort.c',
  'table/topn.c',
)
jobs_sources += custom_target(
  input: 'stream/pipes.bash',
  output: 'mr_pipes_script.c',
  command: [embed, 'mr_pipes_script', '@INPUT@'],
  capture: true,
)
no_extra_jobs = files('no_extra_jobs.c')

jobs_needs = [
  common,
  meson.get_compiler('c').find_library('m'),
]
jobs = declare_dependency(
  link_with: static_library('jobs', jobs_sources, include_directories: root, dependencies: jobs_needs),
  include_directories: root,
  dependencies: jobs_needs,
)
