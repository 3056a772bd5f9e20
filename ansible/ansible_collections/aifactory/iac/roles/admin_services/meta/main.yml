---
galaxy_info:
  author: The aifactory project
  description: Serves NTP, DNS and syslog from the admin servers, and routes OOB to outside services.
  license: Apache-2.0
  min_ansible_version: "2.19"
