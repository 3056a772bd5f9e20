---
firmware_folder: "{{ aifactory_generated }}/../firmware"
firmware_drain: true
firmware_task_seconds: 3600
firmware_shutdown_seconds: 120
firmware_boot_seconds: 1800
