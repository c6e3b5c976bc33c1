"""Finds the minimum by the method that the derivation allows, and says what kind it is."""
