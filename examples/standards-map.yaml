# The standards that skills in this repository may cite, by id.
standards:
  - id: refund-policy
    name: Refund policy for customer orders
    publisher: Finance
  - id: support-sla
    name: Response targets for support tickets
    publisher: Support
  - id: pci-dss
    name: Payment Card Industry Data Security Standard
    publisher: PCI Security Standards Council
