---
clock_wait_seconds: 60
