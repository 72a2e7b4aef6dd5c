# Each rule takes the servers of one job as one cluster, so a change of leader does not start its clock again.
groups:
  - name: allot
    rules:
      - alert: AllotNoLeader
        # A server that is down has no allot_leader, so "up" stands in for it, and for a day after its target has vanished.
        # The second part has no job to name. It fires when there has been no target at all for that long.
        expr: |
          max by (job) (allot_leader or 0 * last_over_time(up{job=~"allot.*"}[1d])) == 0
          or (absent_over_time(up{job=~"allot.*"}[1d]) unless on () allot_leader)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'No server of {{ or $labels.job "Allot" }} is leading, so nothing is granted.'

      - alert: AllotCommitsFailing
        # Once a commit has failed, writes are refused without another, so the count alone could go quiet.
        expr: |
          max by (job) (increase(allot_commit_failures_total[5m])) > 0
          or max by (job) (allot_leader - allot_ready) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} fails to store changes. Check its disk, or etcd."

      - alert: AllotAgentsUnreachable
        expr: max by (job) (allot_agents{state="unreachable"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Agents of {{ $labels.job }} have stopped sending heartbeats: {{ $value }}."

      - alert: AllotGPUsDisabled
        expr: max by (job) (allot_gpus_disabled) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "GPUs of {{ $labels.job }} are disabled: {{ $value }}."

      - alert: AllotGuaranteeUnmet
        expr: |
          max by (job, role, resource) (allot_role_allocated < allot_role_guarantee and allot_role_pending > 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The role {{ $labels.role }} is below its guarantee of {{ $labels.resource }}, while its tasks wait for more."

      - alert: AllotLongWaits
        # A wait is measured only when it ends, so AllotQueueNeverEmpties covers those that do not.
        expr: histogram_quantile(0.9, sum by (job, le) (rate(allot_task_wait_seconds_bucket[1h]))) > 900
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the tasks that {{ $labels.job }} placed in the last hour had waited more than 15 minutes."

      - alert: AllotQueueNeverEmpties
        expr: max by (job, role) (allot_role_tasks_pending) > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "The role {{ $labels.role }} has had tasks waiting for six hours on end."
