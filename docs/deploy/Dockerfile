# From the repository's root: docker build -f docs/deploy/Dockerfile -t opsgate .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 opsgate \
    && install -d -o opsgate -m 700 /var/lib/opsgate
COPY --from=build /src/target/release/opsgate /usr/local/bin/
USER opsgate
ENV OPSGATE_CONFIG=/etc/opsgate/config.toml OPSGATE_DATA_DIR=/var/lib/opsgate
ENTRYPOINT ["opsgate"]
CMD ["serve"]
