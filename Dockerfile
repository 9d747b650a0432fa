FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
ARG FEATURES=""
RUN cargo install --locked --features "$FEATURES" --path . --root /built

# Tests run with the toolchains in this image, and micromamba fetches any other that they need.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap build-essential ca-certificates git python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 patchproof \
    && install --directory --owner patchproof /data
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
# Debian's Node.js is too old for today's test frameworks.
RUN micromamba create --quiet --yes --prefix /opt/node --channel conda-forge nodejs=24 \
    && micromamba clean --quiet --yes --all
ENV PATH=/opt/node/bin:$PATH
COPY --from=build /built/bin/patchproof /usr/local/bin/
USER patchproof
ENV PATCHPROOF_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["patchproof"]
CMD ["serve", "--host", "0.0.0.0"]
