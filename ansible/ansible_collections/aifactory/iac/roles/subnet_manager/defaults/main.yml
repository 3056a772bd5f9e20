---
subnet_manager_software: auto
subnet_manager_interfaces: {}
subnet_manager_packages: [opensm]
subnet_manager_service: opensm
