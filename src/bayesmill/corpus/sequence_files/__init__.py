"""Hadoop's SequenceFile container, which readers and Mahout's steps share."""
