# yaml-language-server: $schema=glidepath.schema.json
# The least that serves one pool from one Factory. docs/reference/configuration.md describes every key.

name: myvo

pool:
  collectors: [cm.example.org]
  schedds: all
  token_dir: /etc/glidepath/tokens/pool
  trust_domain: example.org
  pilot_signing_key: /etc/glidepath/keys/FRONTEND # the collector holds the same file under the same name

factories:
  - collector: factory.example.org
    identity: gfactory@factory.example.org
    my_identity: myvo@factory.example.org
    token_dir: /etc/glidepath/tokens/factory

credential_ids: 3.11 # so that a Factory's upgrade to 3.11 changes no token's id
credentials:
  - {type: scitoken, file: /etc/glidepath/pilot.scitoken, trust_domain: grid}

stage:
  url: http://frontend.example.org:8319/stage
  listen: 0.0.0.0:8319

attrs:
  GLIDEIN_Report_Failed: ALWAYS # a pilot that fails validation tells the pool which script failed
  SLOTS_LAYOUT: {value: partitionable, parameter: false} # jobs of any size can share a pilot

groups:
  main:
    jobs: JobUniverse == 5
    entries: stringListMember("MYVO", GLIDEIN_Supported_VOs)
