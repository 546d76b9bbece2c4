# Any flag of mr-master is a key here; see mr-master(1).

# Every IPv4 address of this host; "[::]:7460" is for IPv6. Only holders of the key get in.
listen: 0.0.0.0:7460

# Made on the first start. Every worker and client needs a copy.
key_file: /var/lib/minimr/key

state_dir: /var/lib/minimr/master

# For a standby: every master gets these two, and state_dir is not used. See deploy.md.
# journal: postgresql://minimr:PASSWORD@database.example.com/minimr
# spool: /shared/minimr

# lease: 10s

# The cluster's page, in plain HTTP; `mrctl web` prints its address. `off` serves none.
# http: 127.0.0.1:7461

# What `mrctl web` prints instead, if browsers come by a proxy or a published port.
# http_advertise: master.example.com:7461

# http_timeout: 15s

# worker_timeout: 10s

# Pools share the slots by these weights. A job's pool is its user's name, unless it says --pool.
# A pool that is not listed has a weight of 1.
# pools: {reports: 3}

# preempt_after: 10s

# spool_size: 10G
