"""Work on a Ray cluster, whose machines share no disk with this one."""
