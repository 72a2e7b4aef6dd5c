# llm can count on two H100 machines, and nobody in vision can take over the rest.
quotas:
  - role: lab/llm
    guarantees: {gpus@H100: 16}
rules:
  - role: lab
    default_time_limit_seconds: 4h
    max_time_limit_seconds: 24h
    max_waiting_tasks_per_user: 10
  - role: lab/vision
    limits_per_user: {gpus: 8}
