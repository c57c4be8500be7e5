# The release workflow puts its tested binaries in the place of the stage `binaries`, so that it compiles nothing here.

FROM docker.io/library/rust:1-alpine AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY benches benches
COPY config config
COPY src src
RUN cargo build --locked --profile dist

FROM scratch AS binaries
ARG TARGETARCH
COPY --from=build /source/target/dist/tagbuoy /$TARGETARCH/tagbuoy

FROM docker.io/library/alpine:3.22
ARG TARGETARCH
RUN apk add --no-cache ca-certificates git openssh-client-default && adduser -D -u 65532 tagbuoy
COPY --from=binaries /$TARGETARCH/tagbuoy /usr/local/bin/tagbuoy
COPY LICENSE /usr/share/licenses/tagbuoy/LICENSE
# By number, so that Kubernetes can verify `runAsNonRoot`.
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["tagbuoy"]
