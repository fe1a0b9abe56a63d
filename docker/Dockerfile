# Adds one layer to an environment: Paddle's dependencies, or Paddle.
# paddle-matrix builds this file once for each, so that environments share what they have in common.
# Beneath them lie the layers of python.Dockerfile and, for a GPU, of libraries.Dockerfile.
#
# Nothing is pulled and no package manager runs. The host downloads the locked packages, checks
# their hashes, and streams their files into rootfs/ of the build context.

ARG BASE
FROM ${BASE}
COPY rootfs/ /
RUN ["/opt/python/bin/python", "-I", "/opt/paddle-matrix/finish_layer.py"]
