---
admin_network_port: ""
admin_network_rollback_seconds: 120
