FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
# The roots that `--server https://...` trusts.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /usr/local/bin/yates /usr/local/bin/yates
USER 65532:65532
# The server then needs TLS and a token, or --insecure.
ENV YATES_LISTEN=0.0.0.0:50051
EXPOSE 50051
# With no shell in between, SIGTERM reaches the server, which then drains.
ENTRYPOINT ["yates"]
CMD ["serve"]
