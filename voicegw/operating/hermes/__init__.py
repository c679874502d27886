"""Carries an agent over from a Hermes Agent 0.19.0 home folder, which is only read."""

from voicegw.operating.hermes.migration import Migration

__all__ = ["Migration"]
