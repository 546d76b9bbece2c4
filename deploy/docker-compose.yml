# A master and three workers on one machine. docs/deploy.md shows how to use it.
# `--env-file standby.env` turns on the profile that adds a second master and PostgreSQL.

x-daemon: &daemon
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      BASE_IMAGE: ${MINIMR_BASE_IMAGE:-debian:bookworm-slim}
  environment: &environment
    MR_MASTER: ${MINIMR_MASTERS:-master:7460}
  init: true
  read_only: true
  tmpfs: [/tmp, /var/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-health: &health
  interval: 5s
  timeout: 5s
  retries: 3
  start_period: 30s

services:
  master: &master
    <<: *daemon
    restart: unless-stopped
    # Not for the workers, where a job's commands could read a password in the URL.
    environment:
      <<: *environment
      MR_JOURNAL: ${MINIMR_JOURNAL:-}
      MR_SPOOL: ${MINIMR_SPOOL:-}
    command:
      - mr-master
      - --listen=0.0.0.0:7460
      - --http=0.0.0.0:7461
      - --http-advertise=127.0.0.1:${MINIMR_HTTP_PORT:-7461} # as the host sees it
      - --state-dir=/var/lib/minimr/master
    ports:
      - "127.0.0.1:${MINIMR_PORT:-7460}:7460"
      - "127.0.0.1:${MINIMR_HTTP_PORT:-7461}:7461"
    volumes:
      - secret:/secret # the master makes the key here when it first starts
      - state:/var/lib/minimr/master
      - socket:/run/postgresql:ro
      - ${MINIMR_DATA:-data}:/data # only for `exec master mrctl`
    healthcheck:
      <<: *health
      test: [CMD, mrctl, workers]

  # The two masters are alike, and whichever comes first leads.
  standby:
    <<: *master
    profiles: [standby]
    command:
      - mr-master
      - --listen=0.0.0.0:7460
      - --http=0.0.0.0:7461
      - --http-advertise=127.0.0.1:${MINIMR_STANDBY_HTTP_PORT:-7471}
      - --spool=/var/lib/minimr/master/shared # so that it cannot start without the journal
    ports:
      - "127.0.0.1:${MINIMR_STANDBY_PORT:-7470}:7460"
      - "127.0.0.1:${MINIMR_STANDBY_HTTP_PORT:-7471}:7461"

  # Only the masters have its socket, so it needs no password.
  postgres:
    profiles: [standby]
    build:
      context: ..
      dockerfile: deploy/postgres.Dockerfile
      args:
        BASE_IMAGE: ${MINIMR_BASE_IMAGE:-debian:bookworm-slim}
    network_mode: none
    init: true
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - database:/var/lib/postgresql
      - socket:/run/postgresql
    healthcheck:
      <<: *health
      test: [CMD, pg_isready]

  # No depends_on: a worker waits for the key and for the master by itself.
  worker:
    <<: *daemon
    restart: on-failure
    stop_grace_period: 5m # SIGTERM drains it, within 4 minutes
    # The engine brings back a worker that did not exit with 0, also when the engine itself starts.
    # So the shell exits with 143 if it is stopped, as at a reboot, and with 0 after `mrctl drain`,
    # a wrong option or a refused key, which a restart does not mend.
    # It advertises its name, since a container's address can change while it runs.
    command:
      - sh
      - -c
      - |
        trap 'kill $$!; wait $$!; exit 143' TERM
        mr-worker --name "$$HOSTNAME" --listen 0.0.0.0:7462 --advertise "$$HOSTNAME" \
          --work-dir /var/lib/minimr/worker &
        wait $$!
        status=$$?
        case $$status in 2 | 3) exit 0 ;; *) exit $$status ;; esac
    deploy:
      replicas: 3
    volumes:
      - secret:/secret:ro
      - /var/lib/minimr/worker # unnamed, so that each replica gets its own
      - ${MINIMR_DATA:-data}:/data
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'mrctl workers | grep -Eq "^$$HOSTNAME +(up|draining) "']

volumes:
  secret:
  state:
  data:
  database:
  socket:
