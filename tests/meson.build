# The product's programs again, with the jobs that only tests use.
test_jobs = files('jobs/puppet.c', 'jobs/weave.c')
executable('mr-worker', worker_main, test_jobs, dependencies: worker)
executable('mrctl', mrctl_main, test_jobs, dependencies: mrctl)
# `mrctl run` starts the daemons that lie beside it.
executable('mr-master', master_main, dependencies: master)

# Preloaded into programs that bring their own sanitizers, if any.
shared_module('tripwire', 'e2e/tripwire.c',
  c_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
  dependencies: meson.get_compiler('c').find_library('dl', required: false),
)

cmocka = dependency('cmocka')
unit = declare_dependency(
  link_with: static_library('unit', 'unit/unit.c', 'unit/columns.c', dependencies: [common, cmocka]),
  dependencies: cmocka,
)

row_rig = declare_dependency(
  link_with: static_library('row_rig', 'unit/row_rig.c', dependencies: [jobs, cmocka]),
  dependencies: jobs,
)

unit_tests = {
  'aggregate': row_rig,
  'collector': worker,
  'column': common,
  'credentials': common,
  'date': common,
  'decimal': common,
  'expression': common,
  'heap': common,
  'join': row_rig,
  'json_syntax': common,
  'key': common,
  'messages': proto,
  'number_text': common,
  'ordering': row_rig,
  'plain_values': common,
  'radix': common,
  'row_index': common,
  'run': common,
  's3': common,
  'scanner': common,
  'sorter': common,
  'unnest': row_rig,
  'utf8': common,
  'window': row_rig,
  'yaml': common,
}
foreach name, subject : unit_tests
  program = executable(name + '_test', 'unit' / name + '_test.c', dependencies: [unit, subject])
  test(name, program, protocol: 'tap', env: {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}, timeout: 120)
endforeach

subdir('bench/stand_ins')
subdir('fuzz')
subdir('sim')
subdir('sim/failover')
