global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

# Docker's DNS answers with an address for each running replica.
scrape_configs:
  - job_name: api
    dns_sd_configs: [{names: [api], type: A, port: 8000, refresh_interval: 10s}]
  - job_name: worker
    dns_sd_configs: [{names: [model-workers], type: A, port: 9100, refresh_interval: 10s}]
  - job_name: job-worker
    dns_sd_configs: [{names: [job-worker], type: A, port: 9100, refresh_interval: 10s}]
