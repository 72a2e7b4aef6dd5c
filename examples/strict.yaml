# Each team keeps to its own part of the 24 GPUs.
quotas:
  - role: prod
    guarantees: {gpus: 16}
  - role: research
    limits: {gpus: 8}
