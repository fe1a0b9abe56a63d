# Adds, replaces or removes Python packages on top of a whole environment, so that Paddle is stored
# once however many versions of another package are tried. See Dockerfile for how layers are made.

ARG BASE
FROM ${BASE}
COPY rootfs/ /
RUN ["/opt/python/bin/python", "-I", "-S", "/opt/paddle-matrix/change_packages.py"]
