# yaml-language-server: $schema=glidepath.schema.json
# An HA pool with a general group, and a GPU group that has a schedd and a Factory of its own.

name: myvo # requests are published as <name>.<group>
security_name: myvo
interval: 60s
state_dir: /var/lib/glidepath

pool:
  collectors: [cm1.example.org:9618, cm2.example.org:9618] # one HA set
  schedds: [ap1.example.org, ap2.example.org]
  exclude_schedds: false
  token_dir: /etc/glidepath/tokens/pool
  trust_domain: example.org
  pilot_signing_key: /etc/glidepath/keys/FRONTEND

factories:
  - collector: factory.example.org:9618
    identity: gfactory@factory.example.org
    my_identity: myvo@factory.example.org
    token_dir: /etc/glidepath/tokens/factory

credentials:
  - {type: scitoken, file: /etc/glidepath/pilot.scitoken, trust_domain: grid, security_class: frontend}

stage:
  dir: /var/lib/glidepath/stage
  url: http://frontend.example.org:8319/stage
  listen: 0.0.0.0:8319

safety: # these are the defaults
  query_timeout: 45s
  settle: 10m
  lease: 5m
  collector_warmup: 15m
  forget_schedd_after: 1h
  removal_budget: 10%
  when_blind: hold

running_glideins_total: {max: 400000, curb: 380000}
running_glideins_total_global: {max: 450000, curb: 420000}

# What stands here applies to every group, together with the group's own.
jobs: JobUniverse == 5
entries: stringListMember("MYVO", GLIDEIN_Supported_VOs)
start: isUndefined(TARGET.DESIRED_Sites) || stringListMember(MY.GLIDEIN_Site, TARGET.DESIRED_Sites)
attrs:
  GLIDEIN_Max_Idle: 1200
  SLOTS_LAYOUT: {value: partitionable, parameter: false}

groups:
  main:
    jobs: RequestGPUs is undefined || RequestGPUs == 0
    running_glideins_total: {max: 400000, curb: 380000}
    idle_glideins_per_entry: {max: 200}
    # Keep the Factory's queue close to what we ask for, give or take five pilots.
    removal: {margin: 5}

  gpu:
    schedds: [gpu-ap.example.org]
    factories:
      - collector: gpu-factory.example.org
        identity: gfactory@gpu-factory.example.org
        my_identity: myvo@gpu-factory.example.org
        token_dir: /etc/glidepath/tokens/gpu-factory
    jobs: '(RequestGPUs ?: 0) > 0'
    start: TARGET.RequestGPUs > 0
    idle_glideins_per_entry: {max: 10}
