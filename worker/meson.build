worker_sources = files(
  'child.c',
  'engine/boundaries.c',
  'engine/collector.c',
  'engine/combiner.c',
  'engine/commit.c',
  'engine/engine.c',
  'engine/execution.c',
  'engine/inbox.c',
  'engine/map.c',
  'engine/partitioner.c',
  'engine/plan.c',
  'engine/reduce.c',
  'engine/splits.c',
  'engine/survey.c',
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

worker_needs = [proto, jobs]
worker = declare_dependency(
  link_with: static_library('worker', worker_sources, include_directories: root, dependencies: worker_needs),
  include_directories: root,
  dependencies: worker_needs,
)
