"""Scoring, assignment and evaluation."""
