# From the repository's root: docker build -f deploy/Dockerfile -t minimr .
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS toolchain
WORKDIR /src
COPY deploy/setup.sh deploy/
RUN ["bash", "-c", "source deploy/setup.sh && install_packages"]

FROM toolchain AS build
COPY . .
RUN deploy/build-deb

FROM ${BASE_IMAGE} AS installed
COPY --from=build /src/build-deb/minimr_*.deb /tmp/minimr.deb
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends /tmp/minimr.deb \
    && rm -rf /tmp/minimr.deb /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb

FROM installed AS cluster
# For Streaming jobs, which call it by either name.
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends python3 python-is-python3 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb
# Volumes remember the user's id, so it is the same in every build.
RUN groupmod --gid 7460 minimr \
    && usermod --uid 7460 minimr \
    && chown minimr:minimr /var/lib/minimr \
    && chgrp minimr /etc/minimr/worker.yaml \
    && install -d -o minimr -g minimr /data /var/lib/minimr/master /var/lib/minimr/worker \
    && install -d -o minimr -g minimr -m 700 /secret
ENV LANG=C.UTF-8 MR_KEY_FILE=/secret/key
USER 7460:7460
WORKDIR /data
CMD ["mrctl", "help"]
