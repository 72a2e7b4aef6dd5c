apiVersion: 1
providers:
  - name: Allot
    type: file
    options: {path: /etc/grafana/dashboards}
