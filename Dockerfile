FROM golang:1.26 AS build
# The image's Go may be a patch release behind go.mod.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN scripts/install.sh /out

# Alpine rather than an empty image, for the wget of the health check.
FROM alpine:3.22
RUN adduser -S -H -u 10001 allot && mkdir /data && chown allot /data
COPY --from=build /out/bin/ /usr/local/bin/
USER 10001
# Listening beyond loopback also needs ALLOT_CREDENTIALS or ALLOT_INSECURE, which is for whoever runs the image to choose.
ENV ALLOT_IP=0.0.0.0 ALLOT_PORT=5050 ALLOT_WORK_DIR=/data
VOLUME /data
EXPOSE 5050
# BusyBox's wget obeys http_proxy and ignores no_proxy, so -Y turns proxies off.
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD wget -Y off -q -O /dev/null "http://127.0.0.1:$ALLOT_PORT/health"
ENTRYPOINT ["allot"]
