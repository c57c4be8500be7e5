# The release workflow puts its tested binaries in the place of the stage `binaries`, so that it compiles nothing here.

FROM docker.io/library/rust:1-slim-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY benches benches
COPY config config
COPY src src
RUN cargo build --locked --profile dist

FROM scratch AS binaries
ARG TARGETARCH
COPY --from=build /source/target/dist/tagbuoy /$TARGETARCH/tagbuoy

FROM docker.io/library/debian:bookworm-slim
ARG TARGETARCH
# Git's package brings Perl's library, which no command that tagbuoy runs needs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* /usr/share/perl /usr/lib/*/perl /usr/lib/*/libperl.so* \
    && useradd --create-home --uid 65532 tagbuoy
COPY --from=binaries /$TARGETARCH/tagbuoy /usr/local/bin/tagbuoy
COPY LICENSE /usr/share/doc/tagbuoy/copyright
# By number, so that Kubernetes can verify `runAsNonRoot`.
USER 65532
WORKDIR /work
ENTRYPOINT ["tagbuoy"]
