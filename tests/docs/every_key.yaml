# A valid configuration that sets every key once, so that test_schema.py has each to vary. It is no model to copy.
name: myvo
security_name: myvo
interval: 60s
state_dir: state
unresolved: []
pool:
  collectors: [cm.example.org]
  schedds: [ap1.example.org]
  exclude_schedds: Name == "test.example.org"
  optional_schedds: Name == "far.example.org"
  token_dir: tokens/pool
  ssl: {ca_file: ca.pem, ca_dir: certificates, certificate: host.pem, key: host.key}
  trust_domain: example.org
  pilot_signing_key: keys/FRONTEND
  site_signing_keys: keys/sites
  pilot_token_lifetime: 24h
schedds: [ap2.example.org]
tool_settings:
  NETWORK_INTERFACE: 192.0.2.1
  PRIVATE_NETWORK_INTERFACE: 192.0.2.2
  PRIVATE_NETWORK_NAME: campus
  TCP_FORWARDING_HOST: nat.example.org
  BIND_ALL_INTERFACES: false
  ENABLE_IPV4: true
  ENABLE_IPV6: false
  PREFER_IPV4: true
  LOWPORT: 20000
  HIGHPORT: 20999
  IN_LOWPORT: 20000
  IN_HIGHPORT: 20499
  OUT_LOWPORT: 20500
  OUT_HIGHPORT: 20999
stage:
  url: http://frontend.example.org:8319/stage
  dir: stage
  listen: 0.0.0.0:8319
  collectors: [[cm.example.org:9620-9660]]
  ccbs: [[ccb.example.org]]
safety:
  query_timeout: 45s
  settle: 10m
  lease: 5m
  collector_warmup: 15m
  forget_schedd_after: 1h
  removal_budget: 10%
  when_blind: hold
health: {patience: 30m}
downtimes:
  - {site: SiteA, entry: "*", group: main, from: 2030-01-31T08:00:00Z, until: 2030-02-01T08:00:00Z, reason: repairs}
ha: {instances: [fe1, fe2], instance: fe1, takeover_after: 30s}
records: {megabytes: 200}
accounting: {project: AcctGroup}
monitor: {ads: true, listen: 127.0.0.1:9319}
factories:
  - collector: factory.example.org
    identity: gfactory@factory.example.org
    my_identity: myvo@factory.example.org
    token_dir: tokens/factory
    lease: off
    request_format: auto
credential_ids: "3.11"
credential_sharing: split
credential_parameters: {project_id: TG-1, vm_id: ami-1, vm_type: small, remote_username: pilot}
credentials: # one of each form, since the form decides which keys it may have
  - type: scitoken
    file: pilot.scitoken
    trust_domain: grid
    security_class: frontend
    readable_by_jobs: false
    warn_before: 1h
    renew: {command: [renew, myvo], before: 12h, timeout: 30s}
    project_id: TG-1
    vm_id: ami-1
    vm_type: small
    remote_username: pilot
  - {type: scitoken, name: printed, command: [oidc-token, myvo], timeout: 30s}
  - type: scitoken
    name: minted
    mint: {signing_key: issuer.pem, passphrase_file: phrase, key_id: a, issuer: https://example.org, scope: x, lifetime: 1h}
  - {type: grid_proxy, file: pilot.proxy, ProjectId: TG-1, VMId: ami-1, VMType: small, RemoteUsername: pilot}
  - {type: key_pair, public_key: id.pub, private_key: id, pilot_proxy: any}
  - {type: username_password, username_file: user, password_file: password, pilot_proxy: any}
  - {type: auth_file, file: auth, pilot_proxy: any}
  - {type: scitoken, purpose: payload, label: data, file: data.token}
  - {type: auth_file, purpose: payload, file: data.txt}
jobs: JobUniverse == 5
entries: GLIDEIN_Site != "Far"
match: job.RequestCpus <= entry.GLIDEIN_CPUS
policy: packing
slot_match: slot.Cpus > 0
eagerness: 1.5
requirements: obey
running_glideins_total: {max: 100, curb: 90}
running_glideins_total_global: {max: 100, curb: 90}
idle_vms_total: {max: 100, curb: 90}
idle_vms_total_global: {max: 100, curb: 90}
ramp_up_attenuation: 3
ignore_down_entries: false
start: TARGET.RequestCpus > 0
attrs:
  SHORT: 1
  LONG: {value: myvo, type: string, parameter: true, glidein_publish: true, job_publish: true}
files:
  - plain.txt
  - {path: a.sh, name: b.sh, executable: true, period: 10m, prefix: X_, in_container: true, after_entry: true}
  - {path: c.tar.gz, untar: {dir: sw}, only_if: SHORT, path_attr: SW, after_group: true}
  - {path: d.txt, wrapper: false, condor_config: false, const: false}
tiers:
  cloud:
    entries: GLIDEIN_Site == "Cloud"
    groups: [paying]
    after: 1h
    max_cores: 4000
    price: 0.05 * entry.GLIDEIN_CPUS
    budget:
      {amount: 5000, from: "2030-01-01", until: "2030-12-31", renews: monthly, spent_file: spent.json, spent_file_max_age: 6h}
groups:
  paying: {policy: packing}
  main:
    enabled: true
    security_name: myvo
    schedds: [ap3.example.org]
    factories: []
    credentials: []
    credential_sharing: first
    credential_parameters: {ProjectId: TG-1, VMId: ami-1, VMType: small, RemoteUsername: pilot}
    jobs: RequestCpus == 1
    entries: GLIDEIN_CPUS == 1
    match: job.RequestMemory <= entry.GLIDEIN_MaxMemMBs
    policy: classic
    slot_match: slot.Memory > 0
    eagerness: 1
    requirements: ignore
    start: TARGET.RequestMemory > 0
    attrs: {}
    files: []
    running_glideins_per_entry: {max: 100, min: 0, relative_to_queue: 1.15}
    idle_glideins_per_entry: {max: 100, reserve: 5}
    idle_vms_per_entry: {max: 100, curb: 5}
    running_glideins_total: {max: 100, curb: 90}
    idle_vms_total: {max: 100, curb: 90}
    idle_glideins_lifetime: {max: 0}
    partitionable_glidein: {min_memory: 2500}
    ramp_up_attenuation: 3
    ignore_down_entries: true
    removal: {type: no, track_requests: true, wait: 0, margin: 5}
