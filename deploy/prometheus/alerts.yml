# A stopped container drops out of DNS, so its `up` vanishes and is never 0: hence absent().
# Every API replica reports the same workers, queues and jobs: hence max().
groups:
  - name: tonle
    rules:
      - alert: TonleApiDown
        expr: absent(up{job="api"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations: {summary: No API answers. Read its log.}

      - alert: TonleNoWorker
        expr: |
          max by (model) (tonle_workers{job="api"}) == 0
          or (max(up{job="api"}) == 1 unless on () tonle_workers{job="api"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "A model has no worker. Read the logs of convert, the workers and Redis."}

      - alert: TonleNoJobWorker
        expr: absent(up{job="job-worker"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No job worker answers, so documents wait. Read its log."}

      - alert: TonleServerErrors
        expr: |
          sum(rate(tonle_requests_total{status=~"5..", route!~"/health.*|/metrics"}[5m]))
          / sum(rate(tonle_requests_total{route!~"/health.*|/metrics"}[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Over 2% of requests fail. Read the API's log.}

      # A key's own limit also gives 429, and is no sign of overload.
      - alert: TonleOverloaded
        expr: |
          sum(rate(tonle_requests_total{status="429"}[5m]))
          / sum(rate(tonle_requests_total{route!~"/health.*|/metrics"}[5m])) > 0.05
          and max(max_over_time(tonle_admitted_ratio{job="api"}[5m])) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Over 5% of requests are refused for lack of capacity. Add a worker.}

      # Busy workers alone are no cause for alarm: a document job is meant to fill them.
      - alert: TonleRequestsWait
        expr: max by (model) (tonle_queue_age_seconds{lane="interactive"}) > 2
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Requests wait over 2 s for a model. Add a worker.}

      - alert: TonleJobsStalled
        expr: max(tonle_jobs{state="queued"}) > 0 and max(tonle_jobs{state="running"}) == 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: Jobs are queued and none runs. Check the job workers and the data volume's free space.}

      - alert: TonleJobsDamaged
        expr: max(tonle_jobs{state="damaged"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: A stored job cannot be read. Check the data volume's disk.}

      - alert: TonleTextUntranslated
        expr: |
          sum(rate(tonle_warnings_total{kind="untranslated"}[15m]))
          / sum(rate(tonle_sentences_total[15m])) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Over 5% of segments come back untranslated. Check the model and the input's language.}
