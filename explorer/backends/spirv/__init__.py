"""The SPIR-V writer."""
