project('minimr', 'c',
  version: '0.2.0',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'optimization=3', 'debug=true'],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DMR_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla',
  '-Werror=implicit-function-declaration',
  # Callbacks ignore arguments, and initialisers leave the rest zero.
  '-Wno-unused-parameter', '-Wno-missing-field-initializers',
  language: 'c',
)

root = include_directories('.')

# Each folder defines a dependency that brings its library and those that it may include.
subdir('common')
subdir('proto')
subdir('jobs')
subdir('worker')
subdir('master')

extra_jobs = get_option('extra_jobs').length() > 0 ? files(get_option('extra_jobs')) : no_extra_jobs
programs = {
  'mr-master': executable('mr-master', master_main, dependencies: master, install: true),
  'mr-worker': executable('mr-worker', worker_main, extra_jobs, dependencies: worker, install: true),
  'mrctl': executable('mrctl', mrctl_main, extra_jobs, dependencies: mrctl, install: true),
}

subdir('deploy')
if get_option('tests')
  subdir('tests')
endif
