# The X server and the browser. PACKAGES come from runtime.toml.
ARG BASE
FROM ${BASE}
ARG PACKAGES
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ${PACKAGES} \
 && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /etc/chromium /etc/chromium.d
COPY etc/ desk-etc/ /etc/
# Chromium's own sandbox needs user namespaces, which a container without privileges is refused.
RUN echo 'CHROMIUM_FLAGS=--no-sandbox' >/etc/chromium.d/container
USER 1000:1000
