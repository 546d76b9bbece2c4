proto_sources = files(
  'address.c',
  'client.c',
  'connection.c',
  'daemon.c',
  'dialer.c',
  'leadership.c',
  'listener.c',
  'map_outputs.c',
  'masters.c',
  'messages.c',
  'plan.c',
  'secret.c',
  'spool.c',
  'spool_files.c',
  'spool_prefetch.c',
  'spool_service.c',
  'status_json.c',
  'task.c',
  'tls.c',
  'token.c',
)

proto_needs = [common, dependency('libuv'), dependency('openssl'), dependency('threads')]
proto = declare_dependency(
  link_with: static_library('proto', proto_sources, include_directories: root, dependencies: proto_needs),
  include_directories: root,
  dependencies: proto_needs,
)
