# The database of Compose's profile `standby`, from the distribution's package.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE}
# The user comes first so that its id, which volumes remember, is the same in every build.
RUN groupadd --gid 5432 postgres \
    && useradd --uid 5432 --gid postgres --home-dir /var/lib/postgresql postgres \
    && mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends postgresql \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb \
    && ln -s /usr/lib/postgresql/*/bin/initdb /usr/lib/postgresql/*/bin/postgres /usr/local/bin/ \
    && install -d -o postgres -g postgres /var/lib/postgresql /run/postgresql
ENV PGDATA=/var/lib/postgresql/data
USER 5432:5432
# A fast shutdown, which does not wait for the masters to hang up.
STOPSIGNAL SIGINT
CMD ["sh", "-c", "test -e $PGDATA/PG_VERSION || initdb --auth=trust --no-locale && exec postgres -h ''"]
