# Allot's settings. `allot --help` lists them all. A line such as "#port: 5050" shows the default.
# After a change: systemctl restart allot

# The stored state. The systemd unit lets the server write nowhere else.
work_dir: /var/lib/allot

# Other machines can reach the server with ip 0.0.0.0. It then needs credentials, or else insecure.
#ip: 127.0.0.1
#port: 5050

# A file of secrets, which the user allot can read and others cannot. For example:
#   credentials: /etc/allot/credentials.json
#   tls_cert: /etc/allot/server.crt
#   tls_key: /etc/allot/server.key
# Or, on a network where everyone may change everything:
#   insecure: true

# The only names that the server answers to, besides localhost and IP addresses. Set it with insecure, or behind a proxy:
#   allowed_hosts: [allot.example.org]

# pack keeps whole machines and GPUs free for large tasks, and spread evens out the load.
#placement: pack

# How long a task waits before room is held for it, so that smaller ones cannot starve it.
#hold_after: 10s

# How long a task has to save its work when it is evicted or reaches its time limit.
#preemption_grace: 30s

# With shares, preemptible tasks are also evicted for roles that have less than their share.
#preempt_for: guarantees

# What tasks without GPUs must leave on a machine for each GPU that is free there. For example:
#   keep_per_free_gpu: cpus:2;mem:8GB

# With a half-life such as 168h, roles that have used much lately go after those that have used little.
#usage_half_life: 0s

# How long a framework has to answer an offer.
#offer_timeout: 60s

# Days of use to keep, by role, framework, user and GPU model.
#usage_retention_days: 400

# Turn this off if thousands of frameworks make too many series.
#publish_per_framework_metrics: true

# debug, info, warn or error.
#log_level: info
