# docker compose up -d                     Allot on 5050, Prometheus on 9090 and Grafana on 3000
# docker compose --profile failover up -d  also a second cluster, of two servers on etcd, on 5051 and 5052
#
# Nothing here asks for a password, so every port is published on loopback only.
# ALLOT_ALLOWED_HOSTS keeps web pages from reaching them through a browser on this machine.
name: allot

x-server: &server
  build: .
  restart: unless-stopped
  read_only: true
  # A backup is made there before it is sent.
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  # The server gives open requests 15 seconds.
  stop_grace_period: 20s

x-failover-server: &failover-server
  <<: *server
  profiles: [failover]
  depends_on:
    etcd: {condition: service_healthy}
  networks:
    default: {aliases: [allot-failover]}

services:
  allot:
    <<: *server
    environment:
      ALLOT_INSECURE: "true"
      ALLOT_ALLOWED_HOSTS: allot
    ports: ["127.0.0.1:5050:5050"]
    volumes: ["allot:/data"]

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.3.1
    restart: unless-stopped
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/allot.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

  # One member shows failover at work. A cluster that must outlive a machine needs three.
  etcd:
    image: gcr.io/etcd-development/etcd:v3.6.7
    profiles: [failover]
    restart: unless-stopped
    command:
      - etcd
      - --data-dir=/data
      - --listen-client-urls=http://0.0.0.0:2379
      - --advertise-client-urls=http://etcd:2379
      # Without it etcd keeps every revision, and refuses writes at 2 GiB.
      - --auto-compaction-retention=1h
    healthcheck:
      test: [CMD, etcdctl, endpoint, health]
      interval: 5s
    volumes: ["etcd:/data"]

  allot-a:
    <<: *failover-server
    environment:
      ALLOT_INSECURE: "true"
      ALLOT_ALLOWED_HOSTS: allot-a,allot-b,allot-failover
      ALLOT_ETCD: http://etcd:2379
      ALLOT_ADVERTISE_URL: http://allot-a:5050
    ports: ["127.0.0.1:5051:5050"]

  allot-b:
    <<: *failover-server
    environment:
      ALLOT_INSECURE: "true"
      ALLOT_ALLOWED_HOSTS: allot-a,allot-b,allot-failover
      ALLOT_ETCD: http://etcd:2379
      ALLOT_ADVERTISE_URL: http://allot-b:5050
    ports: ["127.0.0.1:5052:5050"]

volumes:
  allot:
  prometheus:
  grafana:
  etcd:
