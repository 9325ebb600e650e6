"""The Maxwell (sm_53) front end: decoder, flow graph and lifter."""
