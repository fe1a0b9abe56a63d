# Adds CUDA or cuDNN. These lie beneath Python, so that each is stored once for all releases, and so
# nothing can run here yet. See Dockerfile for how layers are made.

ARG BASE=scratch
FROM ${BASE}
LABEL paddle-matrix=layer
COPY rootfs/ /
