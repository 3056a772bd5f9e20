---
gpu_health_ignore: []
gpu_boot_seconds: 900
gpu_node_exporter: true
gpu_dcgm_exporter: true
