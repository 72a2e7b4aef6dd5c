# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]

tests:
  - name: no leader, whether the servers stand by or are down
    interval: 1m
    input_series:
      - {series: 'up{job="allot", instance="a"}', values: 1 1 0x10}
      - {series: 'allot_leader{job="allot", instance="a"}', values: 1 1 stale}
      - {series: 'up{job="allot-failover", instance="a"}', values: 1 1 0x10}
      - {series: 'allot_leader{job="allot-failover", instance="a"}', values: 1 1 stale}
      - {series: 'up{job="allot-failover", instance="b"}', values: 1x12}
      - {series: 'allot_leader{job="allot-failover", instance="b"}', values: 0 0 1x3 0x6}
      - {series: 'up{job="printer", instance="p"}', values: 0x12}
    alert_rule_test:
      - {eval_time: 2m, alertname: AllotNoLeader}
      - eval_time: 5m
        alertname: AllotNoLeader
        exp_alerts:
          - &single
            exp_labels: {job: allot, severity: critical}
            exp_annotations: {summary: "No server of allot is leading, so nothing is granted."}
      - eval_time: 8m
        alertname: AllotNoLeader
        exp_alerts:
          - *single
          - exp_labels: {job: allot-failover, severity: critical}
            exp_annotations: {summary: "No server of allot-failover is leading, so nothing is granted."}

  - name: the targets of one cluster vanish, and later those of the other
    interval: 1m
    input_series:
      - {series: 'up{job="allot", instance="a"}', values: 1 1 stale}
      - {series: 'allot_leader{job="allot", instance="a"}', values: 1 1 stale}
      - {series: 'up{job="allot-b", instance="b"}', values: 1x20 stale}
      - {series: 'allot_leader{job="allot-b", instance="b"}', values: 1x20 stale}
    alert_rule_test:
      - {eval_time: 1m, alertname: AllotNoLeader}
      - {eval_time: 15m, alertname: AllotNoLeader, exp_alerts: [*single]}
      - eval_time: 25h
        alertname: AllotNoLeader
        exp_alerts: &nameless
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No server of Allot is leading, so nothing is granted."}

  - name: there never was a target, until a job of another name has a leader
    interval: 1m
    input_series:
      - {series: 'allot_leader{job="scheduler", instance="a"}', values: _x5 1x5}
    alert_rule_test:
      - {eval_time: 3m, alertname: AllotNoLeader, exp_alerts: *nameless}
      - {eval_time: 8m, alertname: AllotNoLeader}

  - name: agents fall silent and GPUs are disabled, until both are mended
    interval: 1m
    input_series:
      - {series: 'allot_agents{job="allot", instance="a", state="unreachable"}', values: 2x20 0x5}
      - {series: 'allot_agents{job="allot", instance="a", state="inactive"}', values: 7x25}
      - {series: 'allot_agents{job="allot", instance="standby", state="unreachable"}', values: 0x25}
      - {series: 'allot_gpus_disabled{job="allot", instance="a"}', values: 3x20 0x5}
    alert_rule_test:
      - {eval_time: 4m, alertname: AllotAgentsUnreachable}
      - eval_time: 6m
        alertname: AllotAgentsUnreachable
        exp_alerts:
          - exp_labels: {job: allot, severity: warning}
            exp_annotations: {summary: "Agents of allot have stopped sending heartbeats: 2."}
      - {eval_time: 14m, alertname: AllotGPUsDisabled}
      - eval_time: 16m
        alertname: AllotGPUsDisabled
        exp_alerts:
          - exp_labels: {job: allot, severity: warning}
            exp_annotations: {summary: "GPUs of allot are disabled: 3."}
      - {eval_time: 22m, alertname: AllotAgentsUnreachable}
      - {eval_time: 22m, alertname: AllotGPUsDisabled}

  - name: commits fail, the server stays unready, and then it recovers
    interval: 1m
    input_series:
      - {series: 'allot_commit_failures_total{job="allot", instance="a"}', values: 0x3 1x30}
      - {series: 'allot_leader{job="allot", instance="a"}', values: 1x34}
      - {series: 'allot_ready{job="allot", instance="a"}', values: 1x9 0x9 1x14}
      - {series: 'allot_leader{job="allot", instance="standby"}', values: 0x34}
      - {series: 'allot_ready{job="allot", instance="standby"}', values: 0x34}
    alert_rule_test:
      - {eval_time: 3m, alertname: AllotCommitsFailing}
      - eval_time: 6m
        alertname: AllotCommitsFailing
        exp_alerts: &failing
          - exp_labels: {job: allot, severity: critical}
            exp_annotations: {summary: "allot fails to store changes. Check its disk, or etcd."}
      - {eval_time: 18m, alertname: AllotCommitsFailing, exp_alerts: *failing}
      - {eval_time: 25m, alertname: AllotCommitsFailing}

  - name: only a role that is both short and waiting has its guarantee unmet
    interval: 1m
    input_series:
      - {series: 'allot_role_guarantee{job="allot", role="short", resource="gpus"}', values: 4x20}
      - {series: 'allot_role_allocated{job="allot", role="short", resource="gpus"}', values: 0x20}
      - {series: 'allot_role_pending{job="allot", role="short", resource="gpus"}', values: 2x20}
      - {series: 'allot_role_guarantee{job="allot", role="idle", resource="gpus"}', values: 4x20}
      - {series: 'allot_role_allocated{job="allot", role="idle", resource="gpus"}', values: 1x20}
      - {series: 'allot_role_pending{job="allot", role="idle", resource="gpus"}', values: 0x20}
      - {series: 'allot_role_guarantee{job="allot", role="served", resource="gpus"}', values: 4x20}
      - {series: 'allot_role_allocated{job="allot", role="served", resource="gpus"}', values: 4x20}
      - {series: 'allot_role_pending{job="allot", role="served", resource="gpus"}', values: 8x20}
    alert_rule_test:
      - {eval_time: 10m, alertname: AllotGuaranteeUnmet}
      - eval_time: 16m
        alertname: AllotGuaranteeUnmet
        exp_alerts:
          - exp_labels: {job: allot, role: short, resource: gpus, severity: warning}
            exp_annotations: {summary: "The role short is below its guarantee of gpus, while its tasks wait for more."}

  - name: a fifth of the waits are long in one cluster, and a twentieth in the other
    interval: 1m
    input_series:
      - {series: 'allot_task_wait_seconds_bucket{job="allot", le="900"}', values: 0+16x30}
      - {series: 'allot_task_wait_seconds_bucket{job="allot", le="3600"}', values: 0+20x30}
      - {series: 'allot_task_wait_seconds_bucket{job="allot", le="+Inf"}', values: 0+20x30}
      - {series: 'allot_task_wait_seconds_bucket{job="allot-quick", le="900"}', values: 0+19x30}
      - {series: 'allot_task_wait_seconds_bucket{job="allot-quick", le="3600"}', values: 0+20x30}
      - {series: 'allot_task_wait_seconds_bucket{job="allot-quick", le="+Inf"}', values: 0+20x30}
    alert_rule_test:
      - {eval_time: 10m, alertname: AllotLongWaits}
      - eval_time: 20m
        alertname: AllotLongWaits
        exp_alerts:
          - exp_labels: {job: allot, severity: warning}
            exp_annotations: {summary: "Over a tenth of the tasks that allot placed in the last hour had waited more than 15 minutes."}

  - name: a queue that empties once starts afresh
    interval: 1m
    input_series:
      - {series: 'allot_role_tasks_pending{job="allot", role="stuck"}', values: 1x400}
      - {series: 'allot_role_tasks_pending{job="allot", role="busy"}', values: 9x200 0 9x200}
    alert_rule_test:
      - eval_time: 370m
        alertname: AllotQueueNeverEmpties
        exp_alerts:
          - exp_labels: {job: allot, role: stuck, severity: info}
            exp_annotations: {summary: "The role stuck has had tasks waiting for six hours on end."}
