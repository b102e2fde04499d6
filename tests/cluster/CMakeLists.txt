# Launches under Slurm and across network namespaces.
