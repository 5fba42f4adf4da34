## yaml-language-server: $schema=/usr/share/doc/glidepath/config/glidepath.schema.json
## Glidepath's configuration. `glidepath init` replaces this file for as long as it holds only comments.
## To write it by hand, take one # from the start of each line, and fill in your names.
## `glidepath check` then says what is left to do. Every key: /usr/share/doc/glidepath/docs/reference/configuration.md

## A Factory tracks our pilots by this name, so changing it later orphans them.
#name: myvo

#pool:
#  collectors: [cm.example.org] # one HA set
#  schedds: all # or a list of names
#  token_dir: /etc/glidepath/tokens/pool
##  Pilots join the pool with tokens from this issuer and key. The collectors need the same key.
#  trust_domain: example.org
#  pilot_signing_key: /etc/glidepath/keys/FRONTEND

## The Factory's operators give you both identities, and a token.
#factories:
#  - collector: factory.example.org
#    identity: gfactory@factory.example.org
#    my_identity: myvo@factory.example.org
#    token_dir: /etc/glidepath/tokens/factory

## What the Factory submits pilots with. The file is read afresh in each cycle.
#credentials:
#  - {type: scitoken, file: /etc/glidepath/tokens/pilot.scitoken, trust_domain: grid}

## Pilots download their settings from here, so worker nodes must be able to reach it.
#stage:
#  url: http://frontend.example.org:8319/stage
#  listen: 0.0.0.0:8319

## Lets jobs of any size share a pilot. Most entries would cut it into slots of one core.
#attrs:
#  SLOTS_LAYOUT: {value: partitionable, parameter: false}

## The status page, /metrics and the health checks. They have no authentication.
#monitor:
#  listen: 127.0.0.1:9319

## Each group asks for pilots for its jobs, at those of its entries whose pilots could run them.
#groups:
#  main:
#    jobs: JobUniverse == 5
#    entries: stringListMember("MYVO", GLIDEIN_Supported_VOs)
#    start: isUndefined(TARGET.DESIRED_Sites) || stringListMember(MY.GLIDEIN_Site, TARGET.DESIRED_Sites)
