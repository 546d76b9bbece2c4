worker_sources = files(
  'adoption.c',
  'build_id.c',
  'child.c',
  'engine/block_writer.c',
  'engine/boundaries.c',
  'engine/collector.c',
  'engine/combiner.c',
  'engine/commit.c',
  'engine/engine.c',
  'engine/execution.c',
  'engine/feeds.c',
  'engine/headers.c',
  'engine/inputs.c',
  'engine/long_records.c',
  'engine/map.c',
  'engine/partitioner.c',
  'engine/plan.c',
  'engine/planner.c',
  'engine/reduce.c',
  'engine/stage_run.c',
  'engine/survey.c',
  'engine/trial.c',
  'executor.c',
  'holdings.c',
  'host_storage.c',
  'pool.c',
  'shuffle/client.c',
  'shuffle/server.c',
  'removal.c',
  'worker.c',
)
worker_main = files('main.c')

# A worker tells the master its build id, which not every linker writes unasked.
build_id = declare_dependency(link_args: '-Wl,--build-id')
worker_needs = [proto, jobs, build_id]
worker = declare_dependency(
  link_with: static_library('worker', worker_sources, include_directories: root, dependencies: worker_needs),
  include_directories: root,
  dependencies: worker_needs,
)
