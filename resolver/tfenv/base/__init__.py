"""What every part uses: errors, versions, requirements, files, processes and progress."""
