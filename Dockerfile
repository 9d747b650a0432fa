FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
ARG FEATURES=""
RUN cargo install --locked --features "$FEATURES" --path . --root /built

# Tests run with the toolchains in this image. Add those that your repositories need.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git npm python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 patchproof \
    && install --directory --owner patchproof /data
COPY --from=build /built/bin/patchproof /usr/local/bin/
USER patchproof
ENV PATCHPROOF_HOME=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["patchproof"]
CMD ["serve", "--host", "0.0.0.0"]
