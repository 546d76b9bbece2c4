master_sources = files(
  'fence.c',
  'journal/database.c',
  'journal/journal.c',
  'journal/lease.c',
  'journal/postgres.c',
  'journal/sqlite.c',
  'journal/upgrade.c',
  'master.c',
  'move.c',
  'pacing.c',
  'probe.c',
  'removal.c',
  'scheduler/assignment.c',
  'scheduler/attempts.c',
  'scheduler/backups.c',
  'scheduler/builds.c',
  'scheduler/demand.c',
  'scheduler/draining.c',
  'scheduler/fair_queue.c',
  'scheduler/frontier.c',
  'scheduler/history.c',
  'scheduler/hosts.c',
  'scheduler/jobs.c',
  'scheduler/log.c',
  'scheduler/placement.c',
  'scheduler/preemption.c',
  'scheduler/priorities.c',
  'scheduler/progress.c',
  'scheduler/record.c',
  'scheduler/scheduler.c',
  'scheduler/shares.c',
  'scheduler/stages.c',
  'scheduler/status.c',
  'scheduler/steps.c',
  'scheduler/tasks.c',
  'scheduler/workers.c',
  'session.c',
  'unpacker.c',
  'state.c',
  'web/api.c',
  'web/archive.c',
  'web/http.c',
  'web/http_library.c',
  'web/metrics.c',
  'web/partitions.c',
  'web/routes.c',
  'web/stories.c',
  'web/timeline.c',
  'web/web.c',
  'worker_session.c',
)
embedded = {
  'mr_postgres_tables': files('journal/postgres.sql'),
  'mr_locked_page_body': files('web/files/bar.html', 'web/files/locked.html'),
  'mr_page_body': files('web/files/bar.html', 'web/files/page.html'),
  'mr_page_script': files(
    'web/files/parts.js',
    'web/files/cluster.js',
    'web/files/timeline.js',
    'web/files/history.js',
    'web/files/job.js',
    'web/files/main.js',
  ),
}
foreach name, parts : embedded
  master_sources += custom_target(input: parts, output: name + '.c', command: [embed, name, '@INPUT@'], capture: true)
endforeach
master_main = files('main.c')

master_needs = [
  proto,
  dependency('sqlite3', version: '>= 3.37'), # for STRICT tables
  # Only its headers: journal/database.c loads it on first use.
  dependency('libpq', version: '>= 12').partial_dependency(compile_args: true, includes: true),
  # Only its headers: web/http_library.c loads it on first use.
  dependency('libmicrohttpd').partial_dependency(compile_args: true, includes: true),
]
master = declare_dependency(
  link_with: static_library('master', master_sources, include_directories: root, dependencies: master_needs),
  include_directories: root,
  dependencies: master_needs,
)

mrctl_sources = files(
  'mrctl/command.c',
  'mrctl/download.c',
  'mrctl/follow.c',
  'mrctl/forms.c',
  'mrctl/inspect.c',
  'mrctl/local_cluster.c',
  'mrctl/needs.c',
  'mrctl/pipe/line.c',
  'mrctl/pipe/map.c',
  'mrctl/pipe/pipe.c',
  'mrctl/pipe/reduce.c',
  'mrctl/progress.c',
  'mrctl/result.c',
  'mrctl/run_folder.c',
  'mrctl/save.c',
  'mrctl/show.c',
  'mrctl/sql/aligned.c',
  'mrctl/sql/command.c',
  'mrctl/sql/editor.c',
  'mrctl/sql/functions.c',
  'mrctl/sql/prompt.c',
  'mrctl/sql/signals.c',
  'mrctl/sql/statements.c',
  'mrctl/sql/step.c',
  'mrctl/steps.c',
  'mrctl/streaming/flags.c',
  'mrctl/streaming/properties.c',
  'mrctl/streaming/spec.c',
  'mrctl/transfer.c',
)
mrctl_main = files('mrctl/main.c')

mrctl_needs = [
  proto,
  jobs,
  # Only its headers: mrctl/sql/editor.c loads it on first use.
  dependency('libedit').partial_dependency(compile_args: true, includes: true),
]
mrctl = declare_dependency(
  link_with: static_library('mrctl', mrctl_sources, include_directories: root, dependencies: mrctl_needs),
  include_directories: root,
  dependencies: mrctl_needs,
)
