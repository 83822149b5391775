"""What every feature uses: the context, the queue, tokens, models, workspaces and notifications."""
