global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# A job is one cluster. The alerts look for jobs whose names start with "allot".
scrape_configs:
  - job_name: allot
    static_configs:
      - targets: ["allot:5050"]

  # Found by name, so that the job has no targets, and raises no alert, unless the failover profile has run in the last day.
  - job_name: allot-failover
    dns_sd_configs:
      - {names: [allot-failover], type: A, port: 5050}
