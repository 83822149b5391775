"""Work that goes on beside the requests: runs, notifications and maintenance."""
