"""Turns a written reply into pieces that one voice each can read."""

from voicegw.route.planner import Planner
from voicegw.route.router import Router, SpeechPlan

__all__ = ["Planner", "Router", "SpeechPlan"]
