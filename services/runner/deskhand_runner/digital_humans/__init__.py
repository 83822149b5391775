"""Digital Humans: installed packages, with what their owner has set."""
