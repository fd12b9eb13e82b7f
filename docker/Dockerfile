# From the top of the checkout: docker build --file docker/Dockerfile --tag ic-card-inspector .
# BASE is Debian 12 or newer, or another image with apt whose python3 is 3.11 or newer.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS system
# The cameras' extras: aravis, basler or aravis,basler.
ARG EXTRAS=""
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3 \
        $(case "$EXTRAS" in *aravis*) echo gir1.2-aravis-0.8 libgirepository-1.0-1 libcairo-gobject2;; esac) \
    && rm -r /var/lib/apt/lists/*

FROM system AS build
ARG EXTRAS=""
RUN apt-get update \
    && apt-get install --yes --no-install-recommends python3-venv \
        $(case "$EXTRAS" in *aravis*) echo gcc pkg-config python3-dev libgirepository1.0-dev libcairo2-dev;; esac)
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/inspector \
    && PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt \
        /opt/inspector/bin/pip install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}" \
    && cp docker/health.py /opt/inspector/

FROM system
COPY --from=build /opt/inspector /opt/inspector
# A config's data folder is `var` beside it, or /var/lib/inspector: both are the volume.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /nonexistent inspector \
    && install --directory --owner inspector --group inspector /line/var /var/cache/inspector \
    && install --directory --owner inspector --group inspector --mode 700 /var/lib/inspector-state \
    && ln --symbolic /line/var /var/lib/inspector
# The state is the station key and the journal's witness, which must stay as they are when the data is restored.
ENV PATH=/opt/inspector/bin:$PATH XDG_CACHE_HOME=/var/cache/inspector XDG_STATE_HOME=/var/lib/inspector-state
USER 10001:10001
WORKDIR /line
RUN python -c 'import inspector.api, calibration.trainer'
VOLUME /line/var /var/lib/inspector-state
# The start period allows for compiling again, on another kind of processor than the one that built the image.
HEALTHCHECK --interval=30s --timeout=20s --start-period=180s \
    CMD ["nice", "python", "/opt/inspector/health.py", "/line/line.toml"]
ENTRYPOINT ["inspector"]
CMD ["run", "/line/line.toml"]
