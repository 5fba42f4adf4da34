# A clean Debian 13 host, with nothing more than the package says it needs.
ARG BASE
FROM ${BASE}
ARG DEPENDS
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get satisfy -y --no-install-recommends "systemd, dbus, ${DEPENDS}"
