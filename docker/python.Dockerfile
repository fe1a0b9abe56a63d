# Adds Python and glibc, with the settings that all layers above inherit. See Dockerfile for how
# layers are made.

ARG BASE=scratch
FROM ${BASE}
# The label comes first, so that `clean` finds the files of a build that was interrupted.
LABEL paddle-matrix=layer
# Paddle finds CUDA through the loader's path. The last three folders are where the NVIDIA
# container toolkit, its older plugin, and CDI on a Debian host mount the driver.
#
# With any other value than `void`, an engine whose default runtime is NVIDIA's would give the driver
# to each RUN step, and leave empty files of its names in the layer. `--gpus` overrides the value.
ENV PATH=/opt/python/bin:/usr/local/nvidia/bin:/usr/local/bin:/usr/bin:/bin:/sbin \
    LD_LIBRARY_PATH=/usr/local/cuda/lib64:/opt/python/lib:/usr/lib64:/usr/local/nvidia/lib64:/usr/lib/x86_64-linux-gnu \
    NVIDIA_VISIBLE_DEVICES=void \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    HOME=/home/paddle \
    LANG=C.UTF-8 \
    TERMINFO=/opt/python/share/terminfo
CMD ["bash"]
COPY rootfs/ /
RUN ["/opt/python/bin/python", "-I", "/opt/paddle-matrix/finish_layer.py"]
