# In the build that tests/fuzz/run makes, these are fuzzers. In any other, they replay their seeds.
has_libfuzzer = '-fsanitize=fuzzer-no-link' in get_option('c_args')
fuzz_driver = static_library('fuzz', 'fuzz.c', has_libfuzzer ? [] : 'replay.c', dependencies: common)

targets = [
  'dates',
  'expressions',
  'frames',
  'key_fields',
  'messages',
  'numbers',
  'parquet',
  'runs',
  'scans',
  'specs',
  'sql',
  'tables',
  'workbooks',
]
foreach name : targets
  program = executable(name, name + '.c', no_extra_jobs,
    link_whole: fuzz_driver,
    link_args: has_libfuzzer ? '-fsanitize=fuzzer' : [],
    dependencies: worker,
  )
  if not has_libfuzzer
    test(name + '_fuzz_seeds', program, args: meson.current_source_dir() / 'seeds' / name, timeout: 120)
  endif
endforeach
