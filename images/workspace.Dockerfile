# The workspace of a task that names no image. The IDE and the toolchains are mounted, not built in.
ARG BASE
FROM ${BASE}
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      ca-certificates curl file git less patch procps unzip xz-utils \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY etc/ /etc/
USER 1000:1000
