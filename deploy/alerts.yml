# Example Prometheus rules. Every web host reports the same figures, so each rule takes their maximum.
groups:
  - name: streetdesk
    rules:
      - alert: StreetdeskDown
        expr: absent(up{job="streetdesk"} == 1)
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No web host can read the ledger. Run `streetdesk doctor`.

      - alert: StreetdeskSilent
        expr: max by (kind) (streetdesk_heartbeat_age_seconds) > 60
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "No {{ $labels.kind }} has been heard from. Check the scheduler, Redis and the workers, in that order."

      - alert: StreetdeskFenced
        expr: max(streetdesk_fenced) == 1
        labels: {severity: page}
        annotations:
          summary: The ledger was restored or copied, and sends nothing until an admin lifts the fence.

      - alert: StreetdeskSweepLag
        expr: max by (provider) (streetdesk_sweep_lag_seconds) > 60 unless on () max(streetdesk_fenced) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Work for {{ $labels.provider }} is waiting. Check the workers, and the provider's max_in_flight."

      - alert: StreetdeskProviderPaused
        expr: max by (provider) (streetdesk_breaker_open) == 1
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "Writes to {{ $labels.provider }} fail, and new requests wait. Check the service and its write token."

      - alert: StreetdeskOldBacklog
        expr: max by (organization, provider) (streetdesk_backlog_oldest_seconds{state="ready"}) > 1800
        labels: {severity: ticket}
        annotations:
          summary: "A request of {{ $labels.organization }} has not been sent for half an hour."

      - alert: StreetdeskCasesOverdue
        expr: max by (organization) (streetdesk_cases_overdue) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.organization }} has cases past their review deadline."

      - alert: StreetdeskSlowOutcomes
        expr: histogram_quantile(0.95, max by (provider, organization, le) (streetdesk_time_to_outcome_seconds_bucket)) > 300
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: "Over one in twenty of the last day's requests to {{ $labels.provider }} took five minutes to settle."
