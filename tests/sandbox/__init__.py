"""A private HTCondor pool on loopback, with a stand-in Factory, for the demo, the system tests and the soak."""
