# Research may borrow what prod leaves idle, and is evicted when prod wants it back.
quotas:
  - role: prod
    guarantees: {gpus: 16}
