"""A stand-in for a GlideinWMS Factory and its sites.

It is written from the protocol's description and shares no code with Glidepath or with GlideinWMS.
Its collector and its pilots' startds are real.
"""
