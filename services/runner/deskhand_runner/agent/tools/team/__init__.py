"""The team tools. Each checks a call and returns events, which take effect as they are recorded."""
