# For `promtool test rules`: when each alert fires, and the near misses that must stay silent.
# Time starts at 0, so a timestamp here is also an age. The wording of one alert is tested in full.
rule_files: [../../deploy/prometheus/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: down
    input_series:
      - {series: 'up{job="glidepath", instance="gone"}', values: 0x10}
      - {series: 'up{job="glidepath", instance="restarted"}', values: 1 1 1 0 0 1x5}
      - {series: 'up{job="other", instance="other"}', values: 0x10}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (instance) (ALERTS{alertname="GlidepathDown", alertstate="firing"})
        exp_samples: [{labels: '{instance="gone"}', value: 1}]

  - name: never scraped
    input_series:
      - {series: 'up{job="other"}', values: 1x10}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (job) (ALERTS{alertname="GlidepathDown", alertstate="firing"})
        exp_samples: [{labels: '{job="glidepath"}', value: 1}]

  - name: stuck
    input_series:
      - {series: 'glidepath_alive{instance="stuck"}', values: 0x5}
      - {series: 'glidepath_alive{instance="well"}', values: 1x5}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (instance) (ALERTS{alertname="GlidepathStuck", alertstate="firing"})
        exp_samples: [{labels: '{instance="stuck"}', value: 1}]

  - name: no leader, once for a pair, and not for a takeover or for a leader that is scraped elsewhere
    input_series:
      - {series: 'glidepath_info{instance="a1", name="cut_off", role="follower"}', values: 1x10}
      - {series: 'glidepath_ha_leader{instance="a1", leader="unknown"}', values: 1x10}
      - {series: 'glidepath_info{instance="a2", name="cut_off", role="follower"}', values: 1x10}
      - {series: 'glidepath_ha_leader{instance="a2", leader="nobody"}', values: 1x10}
      - {series: 'glidepath_info{instance="b1", name="one_cut_off", role="follower"}', values: 1x10}
      - {series: 'glidepath_ha_leader{instance="b1", leader="unknown"}', values: 1x10}
      - {series: 'glidepath_info{instance="b2", name="one_cut_off", role="leader"}', values: 1x10}
      - {series: 'glidepath_ha_leader{instance="b2", leader="self"}', values: 1x10}
      - {series: 'glidepath_info{instance="c", name="scraped_alone", role="follower"}', values: 1x10}
      - {series: 'glidepath_ha_leader{instance="c", leader="peer"}', values: 1x10}
      - {series: 'glidepath_info{instance="d", name="taken_over", role="follower"}', values: 1 1 stale}
      - {series: 'glidepath_info{instance="d", name="taken_over", role="leader"}', values: _ _ 1x8}
      - {series: 'glidepath_info{instance="e", name="single", role="primary"}', values: 1x10}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (name) (ALERTS{alertname="GlidepathNoLeader", alertstate="firing"})
        exp_samples: [{labels: '{name="cut_off"}', value: 1}]

  - name: no takeover, once for a pair, and not for an upgrade
    input_series:
      - {series: 'glidepath_info{instance="a1", name="unlike", role="leader"}', values: 1x20}
      - {series: 'glidepath_ha_takeover_possible{instance="a1"}', values: 0x20}
      - {series: 'glidepath_info{instance="a2", name="unlike", role="follower"}', values: 1x20}
      - {series: 'glidepath_ha_takeover_possible{instance="a2"}', values: 0x20}
      - {series: 'glidepath_info{instance="b", name="upgraded", role="leader"}', values: 1x20}
      - {series: 'glidepath_ha_takeover_possible{instance="b"}', values: 0x10 1x10}
      - {series: 'glidepath_info{instance="c", name="single", role="primary"}', values: 1x20}
    promql_expr_test:
      - eval_time: 16m
        expr: count by (name) (ALERTS{alertname="GlidepathTakeoverImpossible", alertstate="firing"})
        exp_samples: [{labels: '{name="unlike"}', value: 1}]

  - name: a second writer, even one that was seen once
    input_series:
      - {series: 'glidepath_second_writers{instance="shared"}', values: 0 1 0x20}
      - {series: 'glidepath_second_writers{instance="sole"}', values: 0x20}
    promql_expr_test:
      - eval_time: 10m
        expr: count by (instance) (ALERTS{alertname="GlidepathSecondWriter", alertstate="firing"})
        exp_samples: [{labels: '{instance="shared"}', value: 1}]
      - eval_time: 20m
        expr: ALERTS{alertname="GlidepathSecondWriter"}
        exp_samples: []

  - name: a follower leaves the gate, the pool, the sites and the budgets to its leader
    input_series:
      - {series: 'up{job="glidepath", instance="f"}', values: 1x130}
      - {series: 'glidepath_info{instance="f", name="vo", role="follower"}', values: 1x130}
      - {series: 'glidepath_ha_leader{instance="f", leader="peer"}', values: 1x130}
      - {series: 'glidepath_ha_takeover_possible{instance="f"}', values: 1x130}
      - {series: 'glidepath_gate_open{instance="f"}', values: 0x130}
      - {series: 'glidepath_group_view{instance="f", view="blind"}', values: 1x130}
      - {series: 'glidepath_entry_problem{instance="f", problem="held"}', values: 1x130}
      - {series: 'glidepath_entry_problem{instance="f", problem="not_sent"}', values: 1x130}
      - {series: 'glidepath_entry_problem{instance="f", problem="not_submitted"}', values: 1x130}
      - {series: 'glidepath_budget_state{instance="f", tier="a", state="exhausted"}', values: 1x130}
      - {series: 'glidepath_budget_state{instance="f", tier="b", state="ledger_lost"}', values: 1x130}
      - {series: 'glidepath_budget_state{instance="f", tier="c", state="open"}', values: 1x130}
      - {series: 'glidepath_budget_runs_out_timestamp_seconds{instance="f", tier="c"}', values: 9000x130}
      - {series: 'glidepath_group_removals_held{instance="f", rule="R9", reason="collapse"}', values: 1x130}
      - {series: 'glidepath_group_removals_held{instance="f", rule="R10", reason="pilots_unseen"}', values: 1x130}
    promql_expr_test:
      - eval_time: 125m
        expr: ALERTS
        exp_samples: []

  - name: a failing source, unless it is ignored
    input_series:
      - {series: 'glidepath_source_up{source="s1"}', values: 0x30}
      - {series: 'glidepath_source_ignored{source="s1"}', values: 0x30}
      - {series: 'glidepath_source_up{source="s2"}', values: 0x30}
      - {series: 'glidepath_source_ignored{source="s2"}', values: 1x30}
    promql_expr_test:
      - eval_time: 16m
        expr: count by (source) (ALERTS{alertname="GlidepathSourceFailing", alertstate="firing"})
        exp_samples: []
      - eval_time: 21m
        expr: count by (source) (ALERTS{alertname="GlidepathSourceFailing", alertstate="firing"})
        exp_samples: [{labels: '{source="s1"}', value: 1}]

  - name: refusals, and no other failure
    input_series:
      - {series: 'glidepath_source_failure{source="s1", failure="authentication"}', values: 1x10}
      - {series: 'glidepath_source_failure{source="s2", failure="timeout"}', values: 1x10}
      - {series: 'glidepath_source_failure{source="s3", failure="authorisation"}', values: 1x10}
      - {series: 'glidepath_source_ignored{source="s3"}', values: 1x10}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (source) (ALERTS{alertname="GlidepathAccessRefused", alertstate="firing"})
        exp_samples: [{labels: '{source="s1"}', value: 1}]

  - name: blind
    input_series:
      - {series: 'glidepath_group_view{group="a", view="blind"}', values: 1x30}
      - {series: 'glidepath_group_view{group="b", view="blind"}', values: 0x30}
      - {series: 'glidepath_group_view{group="b", view="partial"}', values: 1x30}
    promql_expr_test:
      - eval_time: 21m
        expr: count by (group) (ALERTS{alertname="GlidepathGroupBlind", alertstate="firing"})
        exp_samples: [{labels: '{group="a"}', value: 1}]

  - name: a group that sends nothing, unless it is blind or the other instance leads
    input_series:
      - {series: 'glidepath_group_entries{instance="a", group="none_sent"}', values: 3x30}
      - {series: 'glidepath_group_entries_not_sent{instance="a", group="none_sent"}', values: 3x30}
      - {series: 'glidepath_group_entries{instance="a", group="no_entry"}', values: 0x30}
      - {series: 'glidepath_group_entries_not_sent{instance="a", group="no_entry"}', values: 0x30}
      - {series: 'glidepath_group_entries{instance="a", group="some_sent"}', values: 3x30}
      - {series: 'glidepath_group_entries_not_sent{instance="a", group="some_sent"}', values: 2x30}
      - {series: 'glidepath_group_entries{instance="a", group="blind"}', values: 3x30}
      - {series: 'glidepath_group_entries_not_sent{instance="a", group="blind"}', values: 3x30}
      - {series: 'glidepath_group_entries{instance="b", group="asleep"}', values: 3x30}
      - {series: 'glidepath_group_entries_not_sent{instance="b", group="asleep"}', values: 3x30}
      - {series: 'glidepath_group_entries{instance="c", group="at_the_peers_factory"}', values: 3x30}
      - {series: 'glidepath_group_entries_not_sent{instance="c", group="at_the_peers_factory"}', values: 3x30}
      - {series: 'glidepath_ha_leader{instance="c", factory="f", leader="peer"}', values: 1x30}
      - {series: 'glidepath_group_view{instance="a", group="blind", view="blind"}', values: 1x30}
      - {series: 'glidepath_info{instance="b", role="follower"}', values: 1x30}
    promql_expr_test:
      - eval_time: 21m
        expr: count by (group) (ALERTS{alertname="GlidepathGroupSendsNothing", alertstate="firing"})
        exp_samples: [{labels: '{group="no_entry"}', value: 1}, {labels: '{group="none_sent"}', value: 1}]

  - name: a collapse, at once
    input_series:
      - {series: 'glidepath_group_removals_held{rule="R9", reason="collapse"}', values: 4x130}
      - {series: 'glidepath_group_removals_held{rule="R10", reason="pilots_unseen"}', values: 1x130}
      - {series: 'glidepath_group_removals_held{rule="R11", reason="budget"}', values: 9x130}
    promql_expr_test:
      - eval_time: 0m
        expr: count by (reason) (ALERTS{alertname="GlidepathCollapse", alertstate="firing"})
        exp_samples: [{labels: '{reason="collapse"}', value: 1}]

  - name: lasting doubt, but not the budget
    input_series:
      - {series: 'glidepath_group_removals_held{rule="R9", reason="collapse"}', values: 4x130}
      - {series: 'glidepath_group_removals_held{rule="R10", reason="pilots_unseen"}', values: 1x130}
      - {series: 'glidepath_group_removals_held{rule="R11", reason="budget"}', values: 9x130}
    promql_expr_test:
      - eval_time: 119m
        expr: count by (reason) (ALERTS{alertname="GlidepathRemovalHeld", alertstate="firing"})
        exp_samples: []
      - eval_time: 121m
        expr: count by (reason) (ALERTS{alertname="GlidepathRemovalHeld", alertstate="firing"})
        exp_samples: [{labels: '{reason="pilots_unseen"}', value: 1}]

  - name: unusable
    input_series:
      - {series: 'glidepath_credential_usable{credential="bad"}', values: 0x10}
      - {series: 'glidepath_credential_usable{credential="good"}', values: 1x10}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (credential) (ALERTS{alertname="GlidepathCredentialUnusable", alertstate="firing"})
        exp_samples: [{labels: '{credential="bad"}', value: 1}]

  - name: expiry tomorrow, which is no news of an hourly token
    input_series:
      - {series: 'glidepath_credential_expiry_timestamp_seconds{credential="yearly"}', values: 87000x70}
      - {series: 'glidepath_credential_issue_timestamp_seconds{credential="yearly"}', values: -31536000x70}
      - {series: 'glidepath_credential_expiry_timestamp_seconds{credential="undated"}', values: 87000x70}
      - {series: 'glidepath_credential_expiry_timestamp_seconds{credential="hourly"}', values: 3600x70}
      - {series: 'glidepath_credential_issue_timestamp_seconds{credential="hourly"}', values: 0x70}
    promql_expr_test:
      - eval_time: 9m
        expr: count by (credential) (ALERTS{alertname="GlidepathCredentialExpiresTomorrow", alertstate="firing"})
        exp_samples: []
      - eval_time: 11m
        expr: count by (credential) (ALERTS{alertname="GlidepathCredentialExpiresTomorrow", alertstate="firing"})
        exp_samples: [{labels: '{credential="undated"}', value: 1}, {labels: '{credential="yearly"}', value: 1}]

  - name: an hourly token that was not renewed
    input_series:
      - {series: 'glidepath_credential_expiry_timestamp_seconds{credential="yearly"}', values: 87000x70}
      - {series: 'glidepath_credential_issue_timestamp_seconds{credential="yearly"}', values: -31536000x70}
      - {series: 'glidepath_credential_expiry_timestamp_seconds{credential="undated"}', values: 87000x70}
      - {series: 'glidepath_credential_expiry_timestamp_seconds{credential="hourly"}', values: 3600x70}
      - {series: 'glidepath_credential_issue_timestamp_seconds{credential="hourly"}', values: 0x70}
    promql_expr_test:
      - eval_time: 45m
        expr: count by (credential) (ALERTS{alertname="GlidepathCredentialNotRenewed", alertstate="firing"})
        exp_samples: []
      - eval_time: 54m
        expr: count by (credential) (ALERTS{alertname="GlidepathCredentialNotRenewed", alertstate="firing"})
        exp_samples: [{labels: '{credential="hourly"}', value: 1}]

  - name: slow cycles
    input_series:
      - {series: 'glidepath_cycle_phase_seconds{instance="slow", phase="observe"}', values: 40x40}
      - {series: 'glidepath_cycle_phase_seconds{instance="slow", phase="plan"}', values: 25x40}
      - {series: 'glidepath_interval_seconds{instance="slow"}', values: 60x40}
      - {series: 'glidepath_cycle_phase_seconds{instance="quick", phase="observe"}', values: 40x40}
      - {series: 'glidepath_cycle_phase_seconds{instance="quick", phase="plan"}', values: 5x40}
      - {series: 'glidepath_interval_seconds{instance="quick"}', values: 60x40}
    promql_expr_test:
      - eval_time: 31m
        expr: count by (instance) (ALERTS{alertname="GlidepathCyclesSlow", alertstate="firing"})
        exp_samples: [{labels: '{instance="slow"}', value: 1}]

  - name: blocked for an hour without a break
    input_series:
      - {series: 'glidepath_gate_open{instance="blocked"}', values: 0x70}
      - {series: 'glidepath_gate_open{instance="reopened"}', values: 0x30 1 0x40}
    alert_rule_test:
      - {eval_time: 59m, alertname: GlidepathRemovalBlocked, exp_alerts: []}
      - eval_time: 61m
        alertname: GlidepathRemovalBlocked
        exp_alerts:
          - exp_labels: {instance: blocked, severity: warning}
            exp_annotations:
              summary: Removal has been blocked for an hour
              remedy: The status page and `glidepath status` give the cause and what to try.

  - name: one alert for each problem at a site, and one for a group's requests that are not sent
    input_series:
      - {series: 'glidepath_entry_problem{group="a", entry="A1", site="A", problem="held"}', values: 1x10}
      - {series: 'glidepath_entry_problem{group="b", entry="A2", site="A", problem="held"}', values: 1x10}
      - {series: 'glidepath_entry_problem{group="a", entry="B1", site="B", problem="not_sent"}', values: 1x10}
      - {series: 'glidepath_entry_problem{group="a", entry="C1", site="C", problem="not_sent"}', values: 1x10}
      - {series: 'glidepath_entry_problem{group="b", entry="C1", site="C", problem="not_sent"}', values: 1 1 stale}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (site, problem) (ALERTS{alertname="GlidepathSiteProblem", alertstate="firing"})
        exp_samples: [{labels: '{site="A", problem="held"}', value: 1}]
      - eval_time: 6m
        expr: count by (group) (ALERTS{alertname="GlidepathRequestsNotSent", alertstate="firing"})
        exp_samples: [{labels: '{group="a"}', value: 1}]

  - name: one alert for a Factory that submits nothing, however many sites it has
    input_series:
      - {series: 'glidepath_entry_problem{group="a", factory="f", site="A", problem="not_submitted"}', values: 1x5}
      - {series: 'glidepath_entry_problem{group="b", factory="f", site="B", problem="not_submitted"}', values: 1x5}
      - {series: 'glidepath_entry_problem{group="a", factory="g", site="C", problem="not_submitted"}', values: 1 stale}
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname, factory) (ALERTS{alertstate="firing", problem="not_submitted"})
        exp_samples: [{labels: '{alertname="GlidepathNotSubmitted", factory="f"}', value: 1}]

  - name: jobs that run nowhere for an hour, but not those that a limit holds back
    input_series:
      - {series: 'glidepath_jobs_waiting{instance="i", group="a", verdict="nowhere"}', values: 500x70}
      - {series: 'glidepath_jobs_waiting{instance="i", group="a", verdict="held_back"}', values: 900x70}
      - {series: 'glidepath_jobs_waiting{instance="i", group="a", verdict="sites_sick"}', values: 7x30 0x40}
      - {series: 'glidepath_jobs_unserved{instance="i", verdict="nowhere", owner="u1", why="X fails"}', values: 450x70}
      - {series: 'glidepath_jobs_unserved{instance="i", verdict="nowhere", owner="u2", why="Y fails"}', values: 50x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: GlidepathJobsUnserved, exp_alerts: []}
      - eval_time: 61m
        alertname: GlidepathJobsUnserved
        exp_alerts:
          - exp_labels: {instance: i, group: a, verdict: nowhere, severity: warning}
            exp_annotations:
              summary: 500 jobs of group a have the verdict nowhere
              description: "The largest set with that verdict: 450 jobs of u1, since X fails"
              remedy: The status page and `glidepath jobs` say whose they are, since when, and why.

  - name: a failed reload, unless it is mended at once
    input_series:
      - {series: 'glidepath_config_last_reload_successful{instance="left"}', values: 0x10}
      - {series: 'glidepath_config_last_reload_successful{instance="mended"}', values: 0 0 1x8}
    promql_expr_test:
      - eval_time: 6m
        expr: count by (instance) (ALERTS{alertname="GlidepathReloadFailed", alertstate="firing"})
        exp_samples: [{labels: '{instance="left"}', value: 1}]

  - name: a budget that runs out within its period, or within a week if the period has no end
    input_series:
      - {series: 'glidepath_budget_runs_out_timestamp_seconds{tier="monthly"}', values: 1728000x70}
      - {series: 'glidepath_budget_period_end_timestamp_seconds{tier="monthly"}', values: 2678400x70}
      - {series: 'glidepath_budget_state{tier="monthly", state="open"}', values: 1x70}
      - {series: 'glidepath_budget_runs_out_timestamp_seconds{tier="soon"}', values: 259200x70}
      - {series: 'glidepath_budget_state{tier="soon", state="open"}', values: 1x70}
      - {series: 'glidepath_budget_runs_out_timestamp_seconds{tier="far"}', values: 1728000x70}
      - {series: 'glidepath_budget_state{tier="far", state="open"}', values: 1x70}
      - {series: 'glidepath_budget_runs_out_timestamp_seconds{tier="gone"}', values: 60x70}
      - {series: 'glidepath_budget_state{tier="gone", state="exhausted"}', values: 1x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: GlidepathBudgetRunningOut, exp_alerts: []}
      - eval_time: 61m
        alertname: GlidepathBudgetRunningOut
        exp_alerts:
          - exp_labels: {tier: monthly, severity: warning}
            exp_annotations:
              summary: The budget of tier monthly will run out on 1970-01-21
              remedy: Raise its `amount`, or slow the spending with `max_cores` or a longer `after`.
          - exp_labels: {tier: soon, severity: warning}
            exp_annotations:
              summary: The budget of tier soon will run out on 1970-01-04
              remedy: Raise its `amount`, or slow the spending with `max_cores` or a longer `after`.

  - name: a budget that is used up, even if it opens for a moment, and one that cannot be judged
    input_series:
      - {series: 'glidepath_budget_state{tier="used", state="exhausted"}', values: 1x9 stale _x4 1x5}
      - {series: 'glidepath_budget_state{tier="lost", state="ledger_lost"}', values: 1x20}
      - {series: 'glidepath_budget_state{tier="mended", state="spent_file_stale"}', values: 1 1 stale}
      - {series: 'glidepath_budget_state{tier="over", state="ended"}', values: 1x20}
    promql_expr_test:
      - eval_time: 12m
        expr: count by (tier) (ALERTS{alertname="GlidepathBudgetExhausted", alertstate="firing"})
        exp_samples: [{labels: '{tier="used"}', value: 1}]
      - eval_time: 12m
        expr: count by (tier, state) (ALERTS{alertname="GlidepathBudgetUnknown", alertstate="firing"})
        exp_samples: [{labels: '{tier="lost", state="ledger_lost"}', value: 1}]
