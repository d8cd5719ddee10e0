apiVersion: 1
providers:
  - name: Tonle
    type: file
    options: {path: /etc/grafana/dashboards}
