# `docker compose up` starts Tonle on CPUs, and `--profile gpu` adds GPU workers. See docs/deployment.md.
name: tonle

x-confined: &confined
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local} # which rotates, unlike the default

x-tonle: &tonle
  <<: *confined
  image: tonle:cpu
  pull_policy: never # the setup service builds it
  init: true
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  stop_grace_period: 130s # longer than a request may take
  env_file: [{path: .env, required: false}]

x-uses-redis: &uses-redis
  <<: *tonle
  entrypoint: [/app/bin/start] # which adds Redis's password to TONLE_REDIS, and MODEL_FOLDER to TONLE_MODEL

x-environment: &environment
  HOME: /tmp
  TONLE_DATA: /data
  TONLE_REDIS: ${TONLE_REDIS:-redis://redis:6379}
  OWN_REDIS: redis://redis:6379
  OWN_REDIS_CONFIG: /redis-auth/redis.conf
  TONLE_METRICS_HOST: 0.0.0.0
  TONLE_METRICS_PORT: "9100"

x-worker-environment: &worker-environment
  <<: *environment
  # Each source has a folder of its own, so that a new choice is converted, and an old one is there to go back to.
  MODEL_FOLDER: /models
  TONLE_MODEL: ${TONLE_MODEL:-netra}

x-healthcheck: &healthcheck
  test: [CMD, /app/bin/healthy, "9100", /metrics]
  interval: 10s
  timeout: 10s
  start_period: 10m # a GPU may have to compile its kernels

x-worker: &worker
  <<: *uses-redis
  command: [tonle, worker]
  healthcheck: *healthcheck
  networks:
    default: {aliases: [model-workers]} # one name under which Prometheus finds both kinds

x-convert: &convert
  <<: *tonle
  image: tonle:convert # the only one with PyTorch
  restart: "no"
  environment: {HOME: /tmp, HF_HOME: /models/.downloads}
  volumes: ["models:/models", "./deploy/models:/import:ro"]

services:
  convert:
    <<: *convert
    build: {context: ., dockerfile: deploy/Dockerfile, target: convert, args: [TORCH_SOURCE]}
    command: [/app/bin/prepare-models, cpu, "${TONLE_MODEL:-netra}", /import, /models]

  gpu-convert:
    <<: *convert
    profiles: [gpu]
    command: [/app/bin/prepare-models, gpu, "${TONLE_MODEL:-netra}", /import, /models]
    depends_on:
      convert: {condition: service_completed_successfully}

  setup:
    <<: *tonle
    restart: "no"
    build: {context: ., dockerfile: deploy/Dockerfile, target: cpu}
    command: [/app/bin/make-secrets, /secrets, /redis-auth]
    environment: *environment
    volumes: ["data:/data", "secrets:/secrets", "redis-auth:/redis-auth"]

  api:
    <<: *uses-redis
    command: [tonle, serve]
    environment:
      <<: *environment
      TONLE_HOST: 0.0.0.0
      TONLE_PORT: "8000"
    ports: ["${TONLE_PUBLISH:-127.0.0.1:8000}:8000"]
    volumes: ["data:/data", "redis-auth:/redis-auth:ro"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, /app/bin/healthy, "8000", /health/ready]
    depends_on:
      setup: {condition: service_completed_successfully}
      redis: {condition: service_healthy}

  worker:
    <<: *worker
    environment:
      <<: *worker-environment
      TONLE_DEVICE: cpu
    volumes: ["models:/models:ro", "redis-auth:/redis-auth:ro"]
    depends_on:
      convert: {condition: service_completed_successfully}
      setup: {condition: service_completed_successfully}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: tonle:gpu
    build: {context: ., dockerfile: deploy/Dockerfile, target: gpu}
    environment:
      <<: *worker-environment
      MODEL_FOLDER: /models/.gpu
      TONLE_DEVICE: cuda # not auto, which would fall back to the CPU
      CUDA_CACHE_PATH: /kernels
    volumes: ["models:/models:ro", "kernels:/kernels", "redis-auth:/redis-auth:ro"]
    depends_on:
      gpu-convert: {condition: service_completed_successfully}
      setup: {condition: service_completed_successfully}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  job-worker:
    <<: *uses-redis
    command: [tonle, job-worker]
    environment: *environment
    volumes: ["data:/data", "redis-auth:/redis-auth:ro"]
    healthcheck: *healthcheck
    depends_on:
      setup: {condition: service_completed_successfully}
      redis: {condition: service_healthy}

  redis:
    <<: *confined
    image: redis:7.2.11-alpine
    user: redis
    group_add: ["10001"] # Tonle's group, which can read the file with the password
    # It holds nothing that has to last, so it writes nothing.
    command: [redis-server, /redis-auth/redis.conf, --bind, 0.0.0.0, --port, "6379", --save, ""]
    volumes: ["redis-auth:/redis-auth:ro"]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping] # a request for the password counts as an answer
      interval: 5s
    depends_on:
      setup: {condition: service_completed_successfully}

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.listen-address=0.0.0.0:9090
    ports: ["${PROMETHEUS_PUBLISH:-127.0.0.1:9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s
      start_period: 2m

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    group_add: ["10001"] # Tonle's group, which can read the password but not the API key
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/tonle.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["${GRAFANA_PUBLISH:-127.0.0.1:3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - secrets:/secrets:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 2m
    depends_on:
      setup: {condition: service_completed_successfully}

volumes:
  data:
  grafana:
  kernels:
  models:
  prometheus:
  redis-auth: # apart from the other secrets, which Redis and model workers have no need of
  secrets:
