---
admin_services_ntp_servers: []
admin_services_dns_forwarders: []
admin_services_clients: []
admin_services_outside: []
admin_services_filter_forwarding: false
admin_services_log_gigabytes: 20
