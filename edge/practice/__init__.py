"""The practice phone: a made-up Android device that speaks adb on loopback, for the demo and the tests."""

from sideclaw.edge.practice.conditions import Conditions
from sideclaw.edge.practice.handset import Input
from sideclaw.edge.practice.phone import PracticePhone

__all__ = ["Conditions", "Input", "PracticePhone"]
