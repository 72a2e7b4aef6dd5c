# The .deb. scripts/package.sh sets the variables, and lays out stage/ as in the .tar.gz.
name: allot
version: ${VERSION}
arch: ${ARCH}
section: admin
priority: optional
maintainer: The Allot project
description: |
  Fair-share resource allocator
  Allot decides who gets which part of a shared pool of machines, and tells
  those who wait why.
contents:
  - {src: stage/bin/*, dst: /usr/bin/}
  - {src: stage/scripts/*, dst: /usr/share/allot/}
  - {src: stage/alerts.yml, dst: /usr/share/allot/alerts.yml}
  - {src: stage/grafana.json, dst: /usr/share/allot/grafana.json}
  - {src: ../share/allot/register-host.sh, dst: /usr/bin/allot-register-host, type: symlink}
  - {src: ../share/allot/with-resources.sh, dst: /usr/bin/allot-with-resources, type: symlink}
  - {src: stage/allot.service, dst: /usr/lib/systemd/system/allot.service}
  - {src: stage/allot-agent.service, dst: /usr/lib/systemd/system/allot-agent.service}
  - {src: stage/allot.yaml, dst: /etc/allot/allot.yaml, type: config|noreplace}
  - {src: stage/README.md, dst: /usr/share/doc/allot/README.md}
  - {src: stage/openapi.yaml, dst: /usr/share/doc/allot/openapi.yaml}
  - {src: stage/docs, dst: /usr/share/doc/allot/docs, type: tree}
  - {src: stage/examples, dst: /usr/share/doc/allot/examples, type: tree}
scripts:
  postinstall: postinst
  preremove: prerm
  postremove: postrm
