---
provisioning_password_hash: ""
provisioning_macs: {}
provisioning_http_port: 8080
provisioning_packages: [dnsmasq, nginx]
provisioning_boot_server: ""
provisioning_boot_files: {}
provisioning_user: ansible
provisioning_ssh_keys: []
