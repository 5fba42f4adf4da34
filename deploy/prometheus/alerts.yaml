# Prometheus alert rules for Glidepath. docs/guide/troubleshooting.md gives the remedies at more length.
# Only GlidepathDown depends on your scrape configuration: it expects `job_name: glidepath`.
# With `ha`, scrape both instances under one job. What concerns the pool and not the host is left to the leader.
groups:
  - name: glidepath
    rules:
      - alert: GlidepathDown
        expr: up{job="glidepath"} == 0 or absent(up{job="glidepath"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Glidepath cannot be scraped
          remedy: Read its log, and start it. Unless another instance leads, its requests expire within half an hour.

      - alert: GlidepathStuck
        expr: glidepath_alive == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Glidepath's supervisor does not answer, or ends no cycle
          remedy: See whether the disk under state_dir hangs, then restart it.

      # By the frontend's name, so that a pair raises one alert. A follower's word for its leader will do.
      - alert: GlidepathNoLeader
        expr: |
          count by (job, name) (glidepath_info{role="follower"})
            unless count by (job, name) (glidepath_info and on (job, instance) glidepath_ha_leader{leader=~"self|peer"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No instance of {{ $labels.name }} is known to lead, so its requests will expire
          remedy: See `glidepath status` on both hosts. Most often neither can write its heartbeat at a Factory.

      # Long enough for an upgrade, a reboot, or a file that reaches one host before the other.
      - alert: GlidepathTakeoverImpossible
        expr: count by (job, name) (glidepath_info and on (job, instance) glidepath_ha_takeover_possible == 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: If the leader of {{ $labels.name }} died now, the other instance could not take over, or not without harm
          remedy: The status page and `glidepath status` give the obstacles and what to try.

      # Two writers see each other only now and then.
      - alert: GlidepathSecondWriter
        expr: max_over_time(glidepath_second_writers[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Another service writes requests under our name
          remedy: The log and `glidepath status` name it. Stop it, give it another name, or give both `ha`.

      - alert: GlidepathRemovalBlocked
        expr: |
          glidepath_gate_open == 0
            unless on (job, instance) glidepath_info{role="follower"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Removal has been blocked for an hour
          remedy: The status page and `glidepath status` give the cause and what to try.

      # Longer than the default safety.collector_warmup, so that a collector's restart wakes nobody.
      - alert: GlidepathSourceFailing
        expr: glidepath_source_up == 0 unless glidepath_source_ignored == 1
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.source }} is failing"
          remedy: Mend it as `glidepath status` says, or set it aside with `glidepath ignore`.

      - alert: GlidepathAccessRefused
        expr: |
          glidepath_source_failure{failure=~"authentication|authorisation"}
            unless ignoring (failure) glidepath_source_ignored == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.source }} refuses our {{ $labels.failure }}"
          remedy: Replace the token in its token_dir, or have our identity allowed there.

      - alert: GlidepathGroupBlind
        expr: |
          glidepath_group_view{view="blind"} == 1
            unless on (job, instance) glidepath_info{role="follower"}
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: Group {{ $labels.group }} is blind, and asks for no new pilots
          remedy: Mend the pool collector, or one of the group's schedds.

      - alert: GlidepathGroupSendsNothing
        expr: |
          glidepath_group_entries_not_sent == glidepath_group_entries
            unless ignoring (view) glidepath_group_view{view="blind"} == 1
            unless on (job, instance) glidepath_info{role="follower"}
            unless on (job, instance) glidepath_ha_leader{leader="peer"}
        for: 20m
        labels: {severity: critical}
        annotations:
          summary: Group {{ $labels.group }} sends no request to any entry
          remedy: Look at its Factories, its `entries` expression and the warnings in `glidepath status`.

      # Not for held_back, which is what a limit or a downtime is for.
      - alert: GlidepathJobsUnserved
        expr: |
          glidepath_jobs_waiting{verdict=~"nowhere|sites_sick"} > 0
            unless on (job, instance) glidepath_info{role="follower"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $value }} jobs of {{ with $labels.group }}group {{ . }}{{ else }}no group{{ end }}
            have the verdict {{ $labels.verdict }}
          description: >-
            The largest set with that verdict:
            {{ range printf "topk(1, glidepath_jobs_unserved{instance=%q, verdict=%q})" $labels.instance $labels.verdict | query -}}
            {{ value . }} jobs of {{ label "owner" . }}, since {{ label "why" . }}{{ end }}
          remedy: The status page and `glidepath jobs` say whose they are, since when, and why.

      # The service has already waited for health.patience.
      - alert: GlidepathSiteProblem
        expr: |
          count without (group, factory, entry) (glidepath_entry_problem{problem!~"not_sent|not_submitted"})
            unless on (job, instance) glidepath_info{role="follower"}
        labels: {severity: warning}
        annotations:
          summary: "Site {{ $labels.site }} has the problem {{ $labels.problem }}"
          remedy: The status page and `glidepath status --problems` give the figures and what to try.

      # Likewise. A Factory that refuses our name does so at every entry, which is one fault.
      - alert: GlidepathNotSubmitted
        expr: |
          count without (group, entry, site) (glidepath_entry_problem{problem="not_submitted"})
            unless on (job, instance) glidepath_info{role="follower"}
        labels: {severity: warning}
        annotations:
          summary: Factory {{ $labels.factory }} submits no pilots for {{ $value }} of our requests
          remedy: Run `glidepath check` for the likely causes, and have the Factory's operators read its log.

      - alert: GlidepathRequestsNotSent
        expr: |
          count without (factory, entry, site) (glidepath_entry_problem{problem="not_sent"})
            unless on (job, instance) glidepath_info{role="follower"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Group {{ $labels.group }} has jobs for {{ $value }} entries that it can send no request
          remedy: The status page and `glidepath status` give the cause, which is most often a credential.

      # A budget whose period has no end runs out some day, which is news only in its last week.
      - alert: GlidepathBudgetRunningOut
        expr: |
          (glidepath_budget_runs_out_timestamp_seconds < glidepath_budget_period_end_timestamp_seconds
            or glidepath_budget_runs_out_timestamp_seconds < time() + 7 * 86400)
            and ignoring (state) glidepath_budget_state{state="open"}
            unless on (job, instance) glidepath_info{role="follower"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            The budget of tier {{ $labels.tier }} will run out on
            {{ $value | humanizeTimestamp | printf "%.10s" }}
          remedy: Raise its `amount`, or slow the spending with `max_cores` or a longer `after`.

      # Near its end a budget opens whenever a pilot leaves early, and closes again.
      - alert: GlidepathBudgetExhausted
        expr: |
          max without (state) (max_over_time(glidepath_budget_state{state="exhausted"}[15m]))
            unless on (job, instance) glidepath_info{role="follower"}
        labels: {severity: warning}
        annotations:
          summary: The budget of tier {{ $labels.tier }} pays for no further pilot
          remedy: Raise its `amount`, or wait for its next period. Running pilots are paid for, and stay.

      - alert: GlidepathBudgetUnknown
        expr: |
          glidepath_budget_state{state!~"open|exhausted|not_begun|ended"}
            unless on (job, instance) glidepath_info{role="follower"}
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The budget of tier {{ $labels.tier }} cannot be judged ({{ $labels.state }}), and buys no pilot
          remedy: The status page and `glidepath status` say how to go on.

      - alert: GlidepathReloadFailed
        expr: glidepath_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Glidepath could not load its changed configuration, and runs with the old one
          remedy: Mend what `glidepath status` names, and reload. A restart would fail too.

      # At once, because the fall is believed after safety.settle.
      - alert: GlidepathCollapse
        expr: |
          glidepath_group_removals_held{reason="collapse"} > 0
            unless on (job, instance) glidepath_info{role="follower"}
        labels: {severity: warning}
        annotations:
          summary: The jobs or slots of group {{ $labels.group }} fell by over half, and removal is about to follow
          remedy: Make sure that the fall is real. If it is not, stop Glidepath, which removes no pilot.

      - alert: GlidepathRemovalHeld
        expr: |
          glidepath_group_removals_held{rule=~"R5|R10"} > 0
            unless on (job, instance) glidepath_info{role="follower"}
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.reason }} holds back removal in group {{ $labels.group }}"
          remedy: Filter the status page's entries by that reason; each says what to try.

      - alert: GlidepathCredentialUnusable
        expr: glidepath_credential_usable == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.credential }} is expired, missing or unreadable"
          remedy: Replace it, or delete it if it is a leftover. No reload is needed.

      # A token that lives under two days always expires tomorrow, so it has the next rule instead.
      - alert: GlidepathCredentialExpiresTomorrow
        expr: |
          glidepath_credential_expiry_timestamp_seconds - time() < 86400
            unless glidepath_credential_expiry_timestamp_seconds - glidepath_credential_issue_timestamp_seconds < 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.credential }} expires within a day"
          remedy: Put a new one in its place. No reload is needed.

      - alert: GlidepathCredentialNotRenewed
        expr: |
          glidepath_credential_expiry_timestamp_seconds - time()
            < (glidepath_credential_expiry_timestamp_seconds - glidepath_credential_issue_timestamp_seconds < 2 * 86400) / 6
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.credential }} is in the last sixth of its short life"
          remedy: Find out why whatever renews it has stopped.

      - alert: GlidepathCyclesSlow
        expr: sum without (phase) (glidepath_cycle_phase_seconds) > glidepath_interval_seconds
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Cycles take longer than the interval
          remedy: Find the slow phase and source on the status page; relieve it, or raise `interval`.
