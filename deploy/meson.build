# What `meson install` puts beside the programs.
fs = import('fs')
share = get_option('datadir')

install_data('minimr-hadoop', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
install_subdir('../docs', install_dir: share / 'doc/minimr', strip_directory: true)
install_subdir('../jobs/examples', install_dir: share / 'minimr')
# Samples stay out of /etc, where a second install would overwrite what was edited.
install_subdir('config', install_dir: share / 'minimr')

foreach unit : ['mr-master.service', 'mr-worker.service']
  configure_file(
    input: 'systemd' / unit + '.in',
    output: unit,
    configuration: {'bindir': get_option('prefix') / get_option('bindir')},
    install_dir: 'lib/systemd/system',
  )
endforeach

foreach name : programs.keys()
  install_data('completion.bash', rename: name, install_dir: share / 'bash-completion/completions')
endforeach

if meson.can_run_host_binaries()
  make_page = find_program('man/make-page')
  # The script's page takes only its version from mrctl.
  foreach name, program : programs + {'minimr-hadoop': programs['mrctl']}
    custom_target(
      input: 'man' / name + '.1.in',
      output: name + '.1',
      command: [make_page, '@INPUT@', program, get_option('prefix') / share],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endforeach
endif

# jobs/job.h, jobs/registry.h and all that they include.
plugin_headers = [
  'common/base/budget.h',
  'common/base/buffer.h',
  'common/base/counters.h',
  'common/base/error.h',
  'common/base/file.h',
  'common/base/memory.h',
  'common/base/slice.h',
  'common/base/stash.h',
  'common/config/format.h',
  'common/config/node.h',
  'common/config/setting.h',
  'common/config/spec.h',
  'common/format/text/expectation.h',
  'common/graph/splits.h',
  'common/graph/stage.h',
  'common/storage/codec.h',
  'common/storage/layout.h',
  'common/storage/record_limit.h',
  'common/storage/source.h',
  'common/storage/storage.h',
  'common/table/batch.h',
  'common/table/request.h',
  'common/text/pattern.h',
  'common/value/currency.h',
  'common/value/date.h',
  'common/value/decimal.h',
  'common/value/key.h',
  'common/value/number_text.h',
  'jobs/job.h',
  'jobs/stage.h',
  'jobs/registry.h',
]
foreach header : plugin_headers
  install_headers('..' / header, subdir: 'minimr' / fs.parent(header))
endforeach
