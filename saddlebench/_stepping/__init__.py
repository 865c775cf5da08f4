"""The loop that drives a method's update, compiled or in lockstep."""
