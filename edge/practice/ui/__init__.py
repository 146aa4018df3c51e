"""Turns the apps' pages into element trees and pictures."""
