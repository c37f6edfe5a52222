"""What every package needs: validation, files, progress bars, and options for compiling."""
