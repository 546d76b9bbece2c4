failover = executable('failover',
  'database.c',
  'faults.c',
  'main.c',
  'masters.c',
  'network.c',
  'peers.c',
  dependencies: master,
  link_args: '-Wl,--wrap=mr_log',
)
test('failover', failover, args: get_option('b_sanitize') == 'none' ? '2000' : '300', timeout: 600)
