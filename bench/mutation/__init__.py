"""Breaks each rule of the encoder and the scheduler, and lists the breaks that no test notices."""
