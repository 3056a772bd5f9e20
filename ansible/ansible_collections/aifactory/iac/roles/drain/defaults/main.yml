---
drain_nodes: []
drain_state: drained
drain_purpose: maintenance
drain_job_seconds: 86400
drain_return_seconds: 1800
