---
provisioning_macs: {}
provisioning_http_port: 8080
provisioning_packages: [dnsmasq, nginx]
