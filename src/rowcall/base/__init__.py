"""What every layer uses: records, options, errors and wording."""
