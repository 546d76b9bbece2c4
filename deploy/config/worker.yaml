# Any flag of mr-worker is a key here; see mr-worker(1).

# In a cluster of several hosts, use the master's name on its own host too: other workers reach this
# one at the address by which it reached the master. With a standby, name both: A:7460,B:7460.
master: 127.0.0.1:7460

# A copy of the master's, which the user minimr can read.
key_file: /var/lib/minimr/key

# Allow about twice this worker's share of a job's input.
work_dir: /var/lib/minimr/worker

# Whoever holds the key can run commands as this worker's user, through the job stream.
# no_stream: true

# Keep it below the TimeoutStopSec of mr-worker.service, which is 5 minutes.
# drain_timeout: 4m

# For S3: a profile in /var/lib/minimr/.aws. A role of the instance needs no setting.
# s3_profile: default

# slots: 8
# memory: 4G
# name: worker-1
# advertise: worker-1.example.org
